#include "physics/analysis/drift_velocity.hpp"

#include "physics/analysis/centre_of_mass.hpp"
#include "physics/analysis/loops.hpp"
#include "physics/analysis/measurement_loops.hpp"
#include "physics/kernels/registry.hpp"
#include "physics/loops/system_loops.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

DriftVelocity::DriftVelocity(Analysis::Plan& plan, const Group& group) {
  for (const int stage : plan.sampling.stages()) {
    for (const Setting& settings : plan.model.stages[stage].integrators) {
      const KernelType& integrator = find_integrator(settings);
      if (!integrator.integrator.is_overdamped) continue;
      plan.settings.refuse(
          fmt::format("this reads velocities, and under the integrator \"{}\" of stage {} they are not the "
                      "motion; choose "
                      "other `stages`, or use \"msd\"",
                      integrator.name, stage));
    }
  }
  const auto asked = plan.settings.find("remove_drift");
  const bool is_of_group = asked && asked->boolean();
  axes_ = is_of_group ? 0b111 : asked ? 0 : axes_of_spurious_drift(plan);
  plan.define("remove_drift", is_of_group ? "true" : describe_drift(axes_));
  if (axes_ == 0) return;
  if (is_of_group) group_ = group;
  require_mass(group_, plan);
  plan.array(sums_, momentum_sum_count, Lifetime::zeroed);
  plan.array(velocity_, 1, Lifetime::scratch);
}

const Vec3* DriftVelocity::find(const Observed& observed) const {
  if (axes_ == 0) return nullptr;
  add_momentum(observed.device, observed.particles, group_, sums_);
  close_sums(observed.device, sums_, momentum_sum_count);
  run_loop(observed.device, 1, FindDriftVelocity{sums_, axes_, velocity_});
  return velocity_;
}

}  // namespace perdure::engine
