#include "physics/analysis/drift.hpp"

#include <algorithm>
#include <numeric>

#include "physics/analysis/drift_loops.hpp"
#include "physics/analysis/loops.hpp"
#include "physics/particles/group.hpp"
#include "physics/particles/system_loops.hpp"
#include "physics/simulation/force_survey.hpp"

namespace perdure {
namespace {

// Taking the centre of mass out costs a freely diffusing molecule its share of the total mass.
bool has_many_molecules(const SystemView& system) {
  constexpr double share_max = 0.01;
  std::vector<std::uint32_t> parents(system.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::uint32_t i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
  };
  const std::vector<std::uint32_t> ends = system.topology()[0].members;
  for (std::size_t k = 0; k < ends.size(); k += 2) {
    const std::uint32_t first = root(ends[k]);
    parents[first] = root(ends[k + 1]);
  }
  std::vector<double> masses(system.size());
  for (std::uint32_t i = 0; i < system.size(); ++i) masses[root(i)] += system.masses[i];
  return std::ranges::max(masses) <= share_max * std::accumulate(masses.begin(), masses.end(), 0.);
}

int idle_axes_in_stage(const Analysis::Plan& plan, int index) {
  const StageSpec& stage = plan.model.stages[index];
  std::size_t moving = 0;
  bool has_bath = false;
  for (const Setting& settings : stage.integrators) {
    const auto& traits = find_integrator(settings).integrator;
    if (!traits.conserves_momentum && !traits.is_heat_bath) return 0;
    has_bath |= traits.is_heat_bath;
    moving += count_members(group_of(settings.find("group"), plan.system), plan.system);
  }
  if (moving != plan.system.size() || moving < 2) return 0;

  int axes = (1 << plan.system.box.dimensions) - 1;
  bool has_pairs = false, has_terms = false;
  for (const ForceSpec& spec : plan.model.forces) {
    if (!stage.activates(spec)) continue;
    const KernelType& type = find_force(spec.settings);
    if (type.family != Family::external) {
      (type.family == Family::pair ? has_pairs : has_terms) = true;
      continue;
    }
    Arena unallocated;
    const auto field = make_force({type, spec, plan.model, plan.system, unallocated});
    const int pushed = ForceSurvey(*field, plan.model, plan.system, index).pushed_axes();
    axes = pushed == 0 ? 0 : axes & ~pushed;  // it may push where the survey did not look
  }
  // Free particles have no common frame to be at rest in.
  return (has_bath ? has_pairs && has_many_molecules(plan.system) : has_pairs || has_terms) ? axes : 0;
}

}  // namespace

int axes_of_idle_drift(const Analysis::Plan& plan) {
  const std::vector<int> stages = plan.sampling.stages();
  int axes = stages.empty() ? 0 : 0b111;
  for (const int stage : stages) axes &= idle_axes_in_stage(plan, stage);
  return axes;
}

std::string describe_drift(int axes) {
  std::string names;
  for (int axis = 0; axis < 3; ++axis) {
    if ((axes >> axis & 1) != 0) names += "xyz"[axis];
  }
  return axes == 0 ? "false" : "the whole system's, along " + names;
}

void CentreOfMass::plan(Analysis::Plan& plan, const Group& group, int axes) {
  group_ = group;
  axes_ = axes;
  plan.array(sums_, SumCentre::parts, Lifetime::zeroed);
  plan.array(centre_, 1, Lifetime::scratch);
}

const Vec3d* CentreOfMass::find(const Analysis::Sample& sample) const {
  if (axes_ == 0) return nullptr;
  run_loop(sample.device, sample.particles.count, SumCentre{sample.particles, group_, sample.box, sums_});
  close_sums(sample.device, sums_, SumCentre::parts);
  run_loop(sample.device, 1, FindCentre{sums_, sample.box, axes_, centre_});
  return centre_;
}

}  // namespace perdure
