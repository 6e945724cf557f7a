#pragma once

#include "physics/api/splittings.hpp"
#include "physics/loops/force_job.hpp"
#include "physics/loops/integrator_job.hpp"

namespace perdure::engine {

// Whose hooks an integrator inherits, if any.
enum class Splitting : std::uint32_t { none, velocity_verlet, baoab };

// Lets a pair launch also end its step and begin the next, with the hooks that the integrator's own pass
// would run. Nothing then comes between two steps, so one launch can take several.
struct FusedStep {
  Splitting splitting = Splitting::none;
  Baoab baoab{};
  HookCall after{}, before{};  // of the launch's first step and of the one after it

  // Other threads still read a position while its particle moves. So steps write in turn to this buffer and
  // to the job's.
  PositionType* other_positions = nullptr;
  // Two words by which GPU blocks share out the steps. A launch uses one and clears the other.
  std::uint64_t* queues = nullptr;
  std::uint32_t queue = 0;

  // `step` counts from the launch's first.
  HD ForceJob job_at(const ForceJob& first, std::uint32_t step) const {
    ForceJob job = first;
    job.particles.positions = step % 2 == 0 ? first.particles.positions : other_positions;
    job.report.step_in_batch += step;
    return job;
  }

  HD void move(const ForceJob& first, std::uint32_t step, std::uint32_t slot, Vec3d force) const {
    const ParticleArrays particles = job_at(first, step).particles;
    Particle particle(particles, slot, force, job_at(first, step + 1).particles.positions);
    if (splitting == Splitting::baoab) {
      call_hooks(baoab, particle, step);
    } else {
      call_hooks(VelocityVerlet{}, particle, step);
    }
    particle.store_velocity();
  }

  // On the CPU, where the forces are read from their array.
  void move_range(const ForceJob& first, std::uint32_t step, std::uint32_t begin, std::uint32_t end) const;

 private:
  template <class K>
  HD void call_hooks(const K& kernel, Particle& particle, std::uint32_t step) const {
    call_hook<Hook::after_forces>(kernel, particle, later(after, step));
    call_hook<Hook::before_forces>(kernel, particle, later(before, step));
  }

  // Neither splitting reads the time.
  HD static HookCall later(HookCall call, std::uint32_t steps) {
    call.step.number += steps;
    call.report.step_in_batch += steps;
    return call;
  }
};

}  // namespace perdure::engine
