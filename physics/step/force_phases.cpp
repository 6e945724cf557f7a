#include "physics/step/force_phases.hpp"

#include "physics/loops/share_loops.hpp"

namespace perdure::engine::phases {
namespace {

bool reads_list(const Stage& stage, const Workspace& work, std::uint32_t index) {
  return work.field.forces()[index]->cutoff(stage.index) > 0;
}

ForceJob job_of(const Batch& batch, std::int64_t step, std::uint32_t index) {
  const Workspace& work = batch.work;
  const Stage& stage = batch.stage;
  ForceJob job{batch.clock.at(step, StepPart::forces, index), work.store.arrays(stage.index),
               work.field.forces()[index]->table().on_device(),
               noise_key(work.model.seed, Stream::force, stage.index, index)};
  job.force_limit = static_cast<Real>(stage.spec.force_limit.value_or(0));
  job.sets_forces = index == stage.forces.front();
  job.sums_shear = batch.logs_energies(step);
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
  const Tuned& tuned = list.schedule().latest();
  const double share = cutoff / (batch.stage.cutoff + tuned.skin);
  PairLaunch pairs{.list = list.view(),
                   .tilted = work.box.is_tilted(),
                   .weighted = batch.stage.weighs_pairs,
                   .is_sparse = math::powi(share, work.box.dimensions) < 0.5,
                   .lanes_log2 = std::countr_zero(static_cast<unsigned>(tuned.lanes)),
                   .scratch = work.store.scratch(),
                   .pressure_sums = work.pressure_sums};
  if (pairs.list.has_tiles)
    pairs.tiles = {.is_short_ranged = cutoff < 0.8 * batch.stage.cutoff,
                   .cells = list.latest_cells(),
                   .bonded = list.bonded()};
  work.roundings[index].apply_to(pairs, cutoff, work.has_one_type,
                                 work.field.negligible_force(batch.stage.index));
  if (batch.is_last(step) && batch.updates_rounding) {
    pairs.statistics = work.pair_statistics + index;
    pairs.sample_interval = PairRounding::sample_interval(work.store.total());
  }
  return pairs;
}

void add_up_statistics(Communicator& ranks, PairLaunch::Statistics& statistics) {
  std::int64_t all[std::size(PairLaunch::Statistics{}.bounds) + 4]{statistics.pairs, statistics.pairs2,
                                                                   statistics.near, statistics.very_near};
  std::ranges::copy(statistics.bounds, all + 4);
  ranks.reduce(all, Communicator::Reduction::sum);
  statistics = {{}, all[0], all[1], static_cast<std::uint32_t>(all[2]), static_cast<std::uint32_t>(all[3])};
  std::copy(all + 4, std::end(all), statistics.bounds);
}

Phase clear(const char* name, unsigned written, Vec3d* ParticleArrays::*array) {
  const auto run = [array](Batch& batch, std::int64_t step) {
    const ParticleArrays particles = batch.work.store.arrays(batch.stage.index);
    clear_vectors(batch.device(), particles.*array, particles.count, batch.clock.at(step));
  };
  return {.name = name, .writes = written, .run = run};
}

// `index` is the force's in the model.
Phase force(const Stage& stage, const Workspace& work, std::uint32_t index) {
  const Force& force = *work.field.forces()[index];
  const Family family = force.type().family;
  Phase phase{"force " + force.spec().name, data::own_particle | data::box | data::force_parameters,
              data::forces | data::torques | data::force_sums,
              [index](Batch& batch, std::int64_t step) { launch_force(batch, step, index, {}); }};
  if (family != Family::external) phase.reads |= data::other_particles | data::ghost_positions;
  if (family != Family::external && !(family == Family::pair && force.type().pair.distance_only))
    phase.reads |= data::ghost_state;
  phase.overlaps_halo = force.overlaps_halo();
  if (!reads_list(stage, work, index)) return phase;
  phase.reads |= data::neighbor_list;
  // See launch_pairs.
  if (force.type().pair.distance_only && !work.field.takes_tiles(stage.index)) phase.fusable_force = index;
  return phase;
}

Phase early_work(const Stage& stage, const Workspace& work) {
  std::string name;
  for (const std::uint32_t index : stage.forces) {
    const std::string own = work.field.forces()[index]->early_work(stage.index);
    name += name.empty() || own.empty() ? own : "; " + own;
  }
  const auto run = [](Batch& batch, std::int64_t step) {
    for (const std::uint32_t index : batch.stage.forces)
      batch.work.field.forces()[index]->launch_early(batch.device(), job_of(batch, step, index),
                                                     pairs_of(batch, step, index));
  };
  return {
      name,
      data::own_particle | data::other_particles | data::box | data::neighbor_list | data::force_parameters,
      data::forces | data::force_sums, run};
}

Phase add_bonded_forces(std::span<const std::uint32_t> indices) {
  const auto run = [indices](Batch& batch, std::int64_t step) {
    TermList lists[term_lists_max];
    for (std::size_t k = 0; k < indices.size(); ++k)
      lists[k] = *batch.work.field.forces()[indices[k]]->terms();
    add_term_forces(batch.device(), job_of(batch, step, indices.front()), {lists, indices.size()});
  };
  return {"add up the bonded forces", data::forces, data::forces, run};
}

Phase clear_forces() { return clear("clear the forces", data::forces, &ParticleArrays::forces); }

// How many of these, from the first on, one launch of add_term_forces can serve.
std::size_t added_together(std::span<const std::uint32_t> forces, const ForceField& field) {
  std::size_t count = 0;
  for (; count < std::min(forces.size(), term_lists_max); ++count) {
    const Force& force = *field.forces()[forces[count]];
    if (force.terms() == nullptr || (count > 0 && force.terms()->may_have_ends)) break;
  }
  return count;
}

}  // namespace

void launch_force(Batch& batch, std::int64_t step, std::uint32_t index, const FusedStep& fused) {
  batch.work.field.forces()[index]->launch(batch.device(), job_of(batch, step, index),
                                           pairs_of(batch, step, index), fused);
}

void add_shares(const Batch& batch, ShareUse use) {
  const ShareArrays& arrays = batch.work.shares.value();
  for (const std::uint32_t index : batch.stage.forces) {
    ForceJob job = job_of(batch, batch.step, index);
    job.sets_forces = false;
    job.energy = job.virial = nullptr;
    job.share_use = use;
    job.shares = arrays.shares;
    if (arrays.keeps_velocities) job.particles.velocities = arrays.kept_velocities;
    batch.work.field.forces()[index]->add_shares(batch.device(), job, pairs_of(batch, batch.step, index));
  }
}

Phase keep_velocities() {
  const auto run = [](Batch& batch, std::int64_t /*step*/) {
    const ParticleArrays particles = batch.work.store.arrays(batch.stage.index);
    copy_velocities(batch.device(), particles, batch.work.shares.value().kept_velocities);
  };
  return {"keep the velocities that the forces see", data::own_particle, 0, run, When::energies_wanted};
}

Phase update_neighbors() {
  const auto run = [](Batch& batch, std::int64_t /*step*/) {
    Workspace& work = batch.work;
    ListSchedule& schedule = work.list.value().schedule();
    if (!batch.knows_list) {
      work.reports.post_steps(0);
      work.reports.hear_all();
    }
    if (schedule.is_stale()) work.rebuild_list(batch.stage);
    work.reports.add_single_step();
  };
  // Sorting loses the forces and torques.
  return {"update the neighbour list", data::other_particles | data::box,
          data::neighbor_list | data::own_particle | data::forces | data::torques, run};
}

Phases forces(const Stage& stage, const Workspace& work) {
  Phases plan;
  if (work.field.has_mesh(stage.index)) plan.push_back(early_work(stage, work));
  if (stage.forces.empty()) plan.push_back(clear_forces());
  for (std::span<const std::uint32_t> left = stage.forces; !left.empty();) {
    const std::size_t bonded = added_together(left, work.field), count = std::max<std::size_t>(bonded, 1);
    for (const std::uint32_t index : left.first(count)) plan.push_back(force(stage, work, index));
    if (bonded > 0) plan.push_back(add_bonded_forces(left.first(bonded)));
    left = left.subspan(count);
  }
  return plan;
}

Phase clear_torques() { return clear("clear the torques", data::torques, &ParticleArrays::torques); }

Phase sum_energies(const Stage& stage) {
  return {.name = "sum energies and virial",
          .reads = data::force_sums,
          .writes = data::force_sums,
          .run = [](Batch& batch,
                    std::int64_t step) { batch.work.force_sums.close(batch.device(), batch.clock.at(step)); },
          .when = stage.always_needs_pressure() ? When::always : When::energies_wanted,
          .operations = Integrator::close_force_sums};
}

Phase update_rounding() {
  const auto run = [](Batch& batch, std::int64_t /*step*/) {
    Workspace& work = batch.work;
    for (const std::uint32_t index : batch.stage.forces) {
      if (!reads_list(batch.stage, work, index)) continue;
      PairLaunch::Statistics statistics;
      batch.device().download(&statistics, work.pair_statistics + index, sizeof(statistics));
      batch.device().fill(work.pair_statistics + index, 0, sizeof(statistics));
      if (work.domain) add_up_statistics(work.domain->ranks(), statistics);
      work.roundings[index].update(statistics, work.store.total(), work.current_box(batch.stage),
                                   work.field.forces()[index]->shortest_cutoff(batch.stage.index));
    }
  };
  return {"choose the rounding of pair sums", data::force_sums | data::box, data::force_parameters, run,
          When::rounding_update};
}

}  // namespace perdure::engine::phases
