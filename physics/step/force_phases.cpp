#include "physics/step/force_phases.hpp"

#include <bit>

namespace perdure::engine::phases {
namespace {

bool reads_list(const Stage& stage, const Workspace& work, std::uint32_t index) {
  return work.field.forces()[index]->cutoff(stage.index) > 0;
}

ForceJob job_of(const Batch& batch, std::int64_t step, std::uint32_t index) {
  const Workspace& work = batch.work;
  const Stage& stage = batch.stage;
  ForceJob job{.particles = work.store.arrays(stage.index),
               .step = stage.step_at(step),
               .noise_key = noise_key(work.model.seed, Stream::force, stage.index, index),
               .report = batch.reporter(step, StepPart::forces, index),
               .force_limit = static_cast<Real>(stage.spec.force_limit.value_or(0)),
               .sets_forces = index == stage.forces.front(),
               .runs_before_list_check = stage.cutoff > 0 && !reads_list(stage, work, index)};
  if (batch.sums_energies(step)) {
    job.virial = work.force_sums.virial();
    job.energy = work.force_sums.energies() + index;
  }
  return job;
}

PairLaunch pairs_of(const Batch& batch, std::int64_t step, std::uint32_t index) {
  const Workspace& work = batch.work;
  const double cutoff = work.field.forces()[index]->cutoff(batch.stage.index);
  if (cutoff == 0) return {};
  const NeighborList& list = work.list.value();
  PairLaunch pairs{.list = list.view(),
                   .tilted = work.box.is_tilted(),
                   .weighted = batch.stage.weighs_pairs,
                   .lanes_log2 = std::countr_zero(static_cast<unsigned>(list.tuned().lanes))};
  work.roundings[index].apply_to(pairs, cutoff, work.has_one_type);
  if (batch.is_due(When::rounding_update, step)) {
    pairs.statistics = work.pair_statistics + index;
    pairs.sample_interval = PairRounding::sample_interval(work.store.count());
  }
  return pairs;
}

Phase clear(const char* name, unsigned written, Vec3d* ParticleArrays::*array) {
  const auto run = [array](Batch& batch, std::int64_t /*step*/) {
    const ParticleArrays particles = batch.work.store.arrays(batch.stage.index);
    batch.device().fill(particles.*array, 0, particles.count * sizeof(Vec3d));
  };
  return {.name = name, .writes = written, .run = run, .is_repeatable = true};
}

}  // namespace

StepReport launch_with_list_check(Batch& batch, std::int64_t step, std::uint32_t index,
                                  const FusedStep* fused, std::uint32_t steps_max) {
  Device& device = batch.device();
  PairLaunch pairs = pairs_of(batch, step, index);
  pairs.mailbox = device.mailbox();
  pairs.ticket = device.next_ticket();
  pairs.fused = fused;
  pairs.steps_max = steps_max;
  batch.work.field.forces()[index]->launch(device, job_of(batch, step, index), pairs);
  return std::bit_cast<StepReport>(device.await_mail(pairs.ticket));
}

Phase update_neighbors() {
  const auto run = [](Batch& batch, std::int64_t step) {
    with_fresh_list(batch, [&] {
      Status status;
      batch.device().download(&status, batch.work.status, sizeof(status));
      return StepReport::of(status, static_cast<std::uint32_t>(step - batch.first_step), status.stale != 0,
                            0);
    });
  };
  // Sorting loses the forces and torques.
  return {"update the neighbour list", data::other_particles | data::box,
          data::neighbor_list | data::own_particle | data::forces | data::torques, run};
}

Phase force(const Stage& stage, const Workspace& work, std::uint32_t index) {
  const Force& force = *work.field.forces()[index];
  const Family family = force.type().family;
  Phase phase{"force " + force.spec().name, data::own_particle | data::box | data::force_parameters,
              data::forces | data::torques | data::force_sums, [index](Batch& batch, std::int64_t step) {
                batch.work.field.forces()[index]->launch(batch.device(), job_of(batch, step, index),
                                                         pairs_of(batch, step, index));
              }};
  if (family != Family::external) phase.reads |= data::other_particles;
  if (!reads_list(stage, work, index)) {
    phase.is_repeatable = true;  // see ForceJob::skips_for_stale_list
    return phase;
  }
  phase.reads |= data::neighbor_list;
  phase.run_with_list_check = [index](Batch& batch, std::int64_t step) {
    return launch_with_list_check(batch, step, index);
  };
  // See launch_pairs.
  if (force.type().pair.distance_only && !stage.weighs_pairs && !stage.spec.force_limit)
    phase.fusable_force = index;
  return phase;
}

Phase ramp_force(const Workspace& work, std::uint32_t index) {
  Force& force = *work.field.forces()[index];
  return {"ramp " + force.spec().name, 0, data::force_parameters,
          [&force, index](Batch& batch, std::int64_t step) {
            force.set_progress(batch.device(), batch.stage.progress_at(step));
            batch.work.force_sums.tail(index) = force.tail();
          }};
}

Phase clear_forces() { return clear("clear the forces", data::forces, &ParticleArrays::forces); }
Phase clear_torques() { return clear("clear the torques", data::torques, &ParticleArrays::torques); }

Phase sum_energies(const Stage& stage) {
  return {"sum energies and virial", data::force_sums, data::force_sums,
          [](Batch& batch, std::int64_t /*step*/) { batch.work.force_sums.close(batch.device()); },
          stage.needs_pressure ? When::always : When::energies_wanted};
}

Phase update_rounding() {
  const auto run = [](Batch& batch, std::int64_t /*step*/) {
    Workspace& work = batch.work;
    for (const std::uint32_t index : batch.stage.forces) {
      if (!reads_list(batch.stage, work, index)) continue;
      PairLaunch::Statistics statistics;
      batch.device().download(&statistics, work.pair_statistics + index, sizeof(statistics));
      batch.device().fill(work.pair_statistics + index, 0, sizeof(statistics));
      work.roundings[index].update(statistics, work.store.count(), work.current_box(batch.stage),
                                   work.field.forces()[index]->shortest_cutoff(batch.stage.index));
    }
  };
  return {"choose the rounding of pair sums", data::force_sums | data::box, data::force_parameters, run,
          When::rounding_update};
}

}  // namespace perdure::engine::phases
