#pragma once

#include "physics/api/splittings.hpp"
#include "physics/loops/force_job.hpp"
#include "physics/loops/integrator_job.hpp"

namespace perdure::engine {

// Whose hooks an integrator inherits, if any.
enum class Splitting : std::uint32_t { none, velocity_verlet, baoab };

// Lets the launch of a pair force that reads only positions go on with the hooks that the integrator's own
// pass would run next.
struct FusedStep {
  enum class Work : std::uint32_t {
    none,
    kick_and_measure,  // the kick that ends the step, and the sum of the kinetic energy
    kick_and_move,     // that kick, and before_forces of the next step
  };

  Work work = Work::none;
  Splitting splitting = Splitting::none;
  HookCall after, before;

  // For kick_and_measure.
  ExactSum* kinetic_sums = nullptr;
  bool sums_by_axis = false;

  // For kick_and_move. Other threads still read a position while its particle moves, so it goes to another
  // buffer.
  StepRows baoab;
  PositionType* moved_positions = nullptr;

  // After Moment::begin has said that the step is due.
  HD void begin() {
    after.begin();
    before.begin();
  }

  // On a GPU: gives the particle the launch's force, and does the work.
  HD void finish(const ForceJob& job, std::uint32_t slot, Vec3d own_force) const {
    const Vec3d force = job.total_force(slot, own_force);
    if (work != Work::kick_and_move) job.particles.forces[slot] = force;
    if (work == Work::none) return;
    Particle particle(job.particles, slot, force, moved_positions);
    call_hooks(particle);
  }

  // On the CPU, for at most `block_size` slots whose forces are in their array.
  static constexpr std::uint32_t block_size = 64;
  void call_hooks(const ParticleArrays& particles, SlotRange slots) const;

  HD void call_hooks(Particle& particle) const {
    call_hook<Hook::after_forces>(VelocityVerlet{}, particle, after);
    if (work == Work::kick_and_measure) {
      add_kinetic_energy(particle, kinetic_sums, sums_by_axis);
    } else if (splitting == Splitting::baoab) {
      call_hook<Hook::before_forces>(*baoab.at<Baoab>(before.step.number), particle, before);
    } else {
      call_hook<Hook::before_forces>(VelocityVerlet{}, particle, before);
    }
    particle.store_velocity();
  }
};

}  // namespace perdure::engine
