#pragma once

#include <cstdint>

#include "physics/api/body.hpp"
#include "physics/loops/pair_launch.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/exact_sum.hpp"

// What the loop of any force is given.
namespace perdure::engine {

// A pair of types' cutoff, and the shifts that bring the energy and the force to zero there.
struct alignas(16) Cutoff {
  Real cutoff2 = 0, cutoff = 0;
  Real energy_shift = 0, force_shift = 0;
};

// A kernel with the parameters of one type, or one pair of types.
template <class Kernel>
struct Entry {
  Cutoff cut;
  Kernel kernel;
};

// Where an external force acts.
struct ExternalTargets {
  Group group;
  const std::uint32_t* entry_of_type = nullptr;
};

// One launch of one force.
struct ForceJob {
  ParticleArrays particles;
  const void* entries = nullptr;  // an Entry for each type or pair of types
  Step step{};
  std::uint64_t noise_key = 0;
  FaultReporter report{};

  Real force_limit = 0;      // if not zero, each contribution is clamped to it
  bool sets_forces = false;  // the first force of a step sets the whole force array; the others add to it
  bool runs_before_list_check = false;  // see skips_for_stale_list

  // Null unless this step is measured.
  ExactSum* energy = nullptr;
  ExactSum* virial = nullptr;  // xx, yy, zz, xy, xz, yz

  template <class Kernel>
  HD const Entry<Kernel>& entry(std::uint32_t index) const {
    return static_cast<const Entry<Kernel>*>(entries)[index];
  }

  // If the list is stale, the particles are sorted and this launch is made again. So it must add nothing now.
  HD bool skips_for_stale_list() const { return runs_before_list_check && report.status->stale != 0; }
  // Forces are added in one fixed order, by one thread a particle, so this sum needs no integers.
  HD Vec3d total_force(std::uint32_t slot, Vec3d own) const {
    return sets_forces ? own : particles.forces[slot] + own;
  }
  HD void add_force(std::uint32_t slot, Vec3d own) const { particles.forces[slot] = total_force(slot, own); }

  // Both are odd in the force, so that they keep a pair's forces opposite. A NaN stays one.
  HD Real clamped(Real force_over_r, Real r2) const {
    if (force_limit == 0) return force_over_r;
    const Real most = force_limit / math::sqrt(r2);
    return force_over_r > most ? most : force_over_r < -most ? -most : force_over_r;
  }
  HD Vec3 clamped(Vec3 force) const {
    if (force_limit == 0) return force;
    // Infinity times a direction gives NaN where that direction has a zero.
    const Vec3d endless{sign_if_infinite(force.x), sign_if_infinite(force.y), sign_if_infinite(force.z)};
    if (dot(endless, endless) > 0) return ((force_limit / norm(endless)) * endless).as<Real>();
    const double size = norm(force.as<double>());
    return size > force_limit ? ((force_limit / size) * force.as<double>()).as<Real>() : force;
  }

  // Reports the particle if the force or torque is not finite.
  HD Vec3d checked(Vec3 value, std::uint32_t slot) const {
    if (is_finite(value)) return value.as<double>();
    report(particles.tags[slot].id_index, FaultReason::force_not_finite);
    return {};
  }

 private:
  HD static double sign_if_infinite(Real x) { return x == INFINITY ? 1 : x == -INFINITY ? -1 : 0; }
};

// Whether the launch should stop because the list is stale. One thread also tells the host.
HD bool stop_if_stale(const ForceJob& job, const PairLaunch& launch, bool is_reporter,
                      std::uint32_t steps_done = 0) {
  if (launch.mailbox == nullptr) return false;
  const Status& status = *job.report.status;
  const std::uint32_t now = job.report.step_in_batch, mark = status.stale;
  const bool is_stale = mark != 0 && (launch.steps_max == 0 || mark != Status::stale_mark(now + 1));
  if (is_reporter && (is_stale || steps_done + 1 >= launch.steps_max)) {
    const StepReport report = StepReport::of(status, now, is_stale, steps_done);
    *launch.mailbox = std::uint64_t{launch.ticket} << 32 | math::bit_cast<std::uint32_t>(report);
  }
  return is_stale;
}

// The six components of the tensor r f that make up the virial.
HD void virial_of(Vec3 r, Vec3 f, Real (&components)[6]) {
  components[0] = r.x * f.x;
  components[1] = r.y * f.y;
  components[2] = r.z * f.z;
  components[3] = r.x * f.y;
  components[4] = r.x * f.z;
  components[5] = r.y * f.z;
}

}  // namespace perdure::engine
