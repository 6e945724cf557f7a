#include "physics/step/integrator_phases.hpp"

#include <array>

#include "physics/loops/system_loops.hpp"

namespace perdure::engine::phases {
namespace {

// A kernel's hook may read anything that a Particle shows.
constexpr unsigned hook_reads =
    data::own_particle | data::forces | data::torques | data::box | data::integrator_state;

constexpr unsigned global_data = data::integrator_state | data::box;
constexpr unsigned sums_reads = global_data | data::integrator_sums | data::force_sums;
constexpr unsigned sums_writes = global_data | data::integrator_sums | data::end_scale;

struct OperationAccess {
  Integrator::Operation operation;
  const char* name;
  unsigned reads, writes;
};

constexpr std::array operation_accesses{
    OperationAccess{Integrator::enter, "enter", hook_reads, data::own_particle},
    OperationAccess{Integrator::after_forces, "after_forces", hook_reads, data::own_particle},
    OperationAccess{Integrator::measure, "measure", hook_reads, data::integrator_sums},
    OperationAccess{Integrator::end_scale, "scale velocities", data::own_particle | data::end_scale,
                    data::own_particle},
    OperationAccess{Integrator::begin_scale, "scale velocities", data::own_particle | data::begin_scale,
                    data::own_particle},
    OperationAccess{Integrator::before_forces, "before_forces", hook_reads, data::own_particle},
    OperationAccess{Integrator::close_force_sums, "sum energies and virial", data::force_sums,
                    data::force_sums},
    OperationAccess{Integrator::before_enter, "before_enter", sums_reads, sums_writes},
    OperationAccess{Integrator::start, "start", sums_reads, sums_writes},
    OperationAccess{Integrator::end_step, "end_step", sums_reads, sums_writes},
    OperationAccess{Integrator::begin_step, "begin_step", global_data, global_data | data::begin_scale}};

}  // namespace

Phase resize_box() {
  return {"resize the box", data::box, data::box, [](Batch& batch, std::int64_t step) {
            const Workspace& work = batch.work;
            engine::resize_box(batch.device(), work.store.geometry(), work.first_lengths, work.last_lengths,
                               batch.clock.at(step, StepPart::box));
          }};
}

Phase launch_of(Integrator& integrator, unsigned operations, When when) {
  Phase phase{.when = when, .integrator = &integrator, .operations = operations};
  for (const OperationAccess& access : operation_accesses) {
    if ((operations & access.operation) == 0) continue;
    phase.name += (phase.name.empty() ? integrator.type().name + ": " : " + ") + access.name;
    phase.reads |= access.reads;
    phase.writes |= access.writes;
  }
  constexpr unsigned constrained = Integrator::enter | Integrator::after_forces | Integrator::before_forces;
  if (integrator.has_constraints() && (operations & constrained) != 0) {
    phase.name += ", with constraints";
    phase.reads |= data::other_particles;
  }
  // The splittings turn nothing, and only `measure` is the kernel's own.
  if (integrator.type().integrator.splitting != Splitting::none &&
      (operations & (Integrator::enter | Integrator::measure)) == 0)
    phase.reads &= ~data::torques;
  phase.run = [&integrator, operations](Batch& batch, std::int64_t step) {
    integrator.run(batch.integrator_target(), operations, step);
  };
  return phase;
}

Phase freeze_unmoved() {
  return {"freeze particles", data::own_particle, data::own_particle,
          [](Batch& batch, std::int64_t /*step*/) {
            const ParticleArrays particles = batch.work.store.arrays(batch.stage.index);
            Vec3* held = batch.work.store.held_velocities();
            hold_velocities(batch.device(), particles, held);
            for (const Integrator& integrator : batch.stage.integrators)
              release_velocities(batch.device(), particles, integrator.group(), held);
          }};
}

Phase zero_total_momentum(When when) {
  return {"remove drift", data::own_particle | data::other_particles, data::own_particle,
          [](Batch& batch, std::int64_t /*step*/) {
            const ParticleArrays particles = batch.work.store.arrays(batch.stage.index);
            add_momentum(batch.device(), particles, Group{}, batch.work.momentum_sums);
            batch.work.close_everywhere(batch.work.momentum_sums, momentum_sum_count);
            subtract_drift(batch.device(), particles, batch.work.momentum_sums);
          },
          when};
}

}  // namespace perdure::engine::phases
