#include "physics/step/constraint_phases.hpp"

namespace perdure::engine::phases {
namespace {

constexpr unsigned cluster_reads = data::own_particle | data::other_particles | data::box;

ExactSum* virial_if_summed(const Batch& batch, std::int64_t step) {
  return batch.sums_energies(step) ? batch.work.force_sums.virial() : nullptr;
}

Phase on_clusters(Integrator& integrator, const char* name, Hook hook, unsigned writes, auto launch) {
  const auto run = [&integrator, hook, launch](Batch& batch, std::int64_t step) {
    const Integrator::Target target = batch.integrator_target();
    launch(batch, integrator.clusters(target.particles), integrator.call(target, hook, step), step);
  };
  return {integrator.type().name + ": " + name, cluster_reads | data::forces, writes, run};
}

}  // namespace

Phase move_onto_constraints(Integrator& integrator) {
  return on_clusters(integrator, "move onto the constraints", Hook::before_forces, data::own_particle,
                     [](Batch& batch, const ClusterJob& job, const HookCall& when, std::int64_t /*step*/) {
                       engine::move_onto_constraints(batch.device(), job, when);
                     });
}

Phase project_velocities(Integrator& integrator) {
  return on_clusters(integrator, "constrain velocities", Hook::before_forces, data::own_particle,
                     [](Batch& batch, const ClusterJob& job, const HookCall& when, std::int64_t /*step*/) {
                       engine::project_velocities(batch.device(), job, when);
                     });
}

Phase project_forces(Integrator& integrator) {
  return on_clusters(integrator, "add the forces of constraints", Hook::after_forces,
                     data::forces | data::force_sums,
                     [](Batch& batch, const ClusterJob& job, const HookCall& when, std::int64_t step) {
                       engine::project_forces(batch.device(), job, when, virial_if_summed(batch, step));
                     });
}

// The pull of turning bonds cancels their share of the kinetic pressure, so both take the same velocities.
Phase constraint_virial(const Stage& stage, Integrator& integrator) {
  Phase phase = on_clusters(
      integrator, "virial of the constraints", Hook::after_forces, data::force_sums,
      [&integrator](Batch& batch, const ClusterJob& job, const HookCall& when, std::int64_t step) {
        const double kick_time = batch.stage.needs_pressure ? integrator.unmeasured_kick_time(step)
                                                            : integrator.unreported_kick_time(step);
        add_constraint_virial(batch.device(), job, when, static_cast<Real>(kick_time),
                              batch.work.force_sums.virial());
      });
  phase.when = stage.always_needs_pressure() ? When::always : When::energies_wanted;
  return phase;
}

Phase place_sites() {
  return {"place the virtual sites", cluster_reads, data::own_particle, [](Batch& batch, std::int64_t step) {
            batch.work.sites.value().place(batch.device(), batch.work.store.arrays(batch.stage.index),
                                           batch.clock.at(step, StepPart::before_forces, Fault::no_source));
          }};
}

Phase pass_on_site_forces() {
  return {"pass on the forces of virtual sites", cluster_reads | data::forces,
          data::forces | data::force_sums, [](Batch& batch, std::int64_t step) {
            batch.work.sites.value().pass_on_forces(batch.device(),
                                                    batch.work.store.arrays(batch.stage.index),
                                                    batch.clock.at(step), virial_if_summed(batch, step));
          }};
}

}  // namespace perdure::engine::phases
