#include "physics/step/integrator_phases.hpp"

#include <array>

#include "physics/loops/system_loops.hpp"

namespace perdure::engine::phases {
namespace {

// A kernel's hook may read anything that a Particle shows.
constexpr unsigned hook_reads =
    data::own_particle | data::forces | data::torques | data::box | data::integrator_state;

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
    OperationAccess{Integrator::before_forces, "before_forces", hook_reads, data::own_particle}};

const char* name_of_global(Hook hook) {
  if (hook == Hook::before_enter) return "before_enter";
  if (hook == Hook::start) return "start";
  return hook == Hook::begin_step ? "begin_step" : "end_step";
}

}  // namespace

Phase resize_box() {
  return {"resize the box", data::box, data::box, [](Batch& batch, std::int64_t step) {
            const Workspace& work = batch.work;
            const Vec3d change = batch.stage.progress_at(step) * (work.last_lengths - work.first_lengths);
            engine::resize_box(batch.device(), work.store.geometry(), work.first_lengths + change,
                               batch.reporter(step, StepPart::box));
          }};
}

Phase on_particles(Integrator& integrator, unsigned operations) {
  Phase phase{.integrator = &integrator, .operations = operations};
  for (const OperationAccess& access : operation_accesses) {
    if ((operations & access.operation) == 0) continue;
    phase.name += (phase.name.empty() ? integrator.type().name + ": " : " + ") + access.name;
    phase.reads |= access.reads;
    phase.writes |= access.writes;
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

Phase sum_measured(Integrator& integrator) {
  return {
      .name = integrator.type().name + ": sum over the group",
      .reads = data::integrator_sums,
      .writes = data::integrator_sums,
      .run = [&integrator](Batch& batch, std::int64_t /*step*/) { integrator.close_sums(batch.device()); },
      .integrator = &integrator};
}

Phase global_hook(Integrator& integrator, Hook hook) {
  const bool begins = hook == Hook::begin_step;
  return {
      .name = integrator.type().name + ": " + name_of_global(hook),
      .reads = data::integrator_state | data::box | (begins ? 0 : data::integrator_sums | data::force_sums),
      .writes = data::integrator_state | data::box | (begins ? data::begin_scale : data::end_scale),
      .run = [&integrator, hook](
                 Batch& batch,
                 std::int64_t step) { integrator.run_global(batch.integrator_target(), hook, step); },
      .integrator = &integrator};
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

Phase zero_total_momentum() {
  return {"remove drift", data::own_particle | data::other_particles, data::own_particle,
          [](Batch& batch, std::int64_t /*step*/) {
            engine::zero_total_momentum(batch.device(), batch.work.store.arrays(batch.stage.index),
                                        batch.work.momentum_sums);
          }};
}

}  // namespace perdure::engine::phases
