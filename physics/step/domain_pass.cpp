#include "physics/step/domain_pass.hpp"

#include <algorithm>

namespace perdure::engine {
namespace {

constexpr unsigned ghost_data = data::ghost_positions | data::ghost_state;

// A pair force that reads fine bits is known only as the stage goes on.
ParticleStore::Rows rows_to_share(const Batch& batch, unsigned reads) {
  const auto reads_fine_bits = [&](std::uint32_t force) {
    return batch.work.field.forces()[force]->cutoff(batch.stage.index) > 0 &&
           batch.work.roundings[force].reads_fine_bits != 0;
  };
  const bool needs_more =
      (reads & data::ghost_state) != 0 || std::ranges::any_of(batch.stage.forces, reads_fine_bits);
  return needs_more ? ParticleStore::Rows::changing : ParticleStore::Rows::positions;
}

Phase send_halo(unsigned reads) {
  return {.name = (reads & data::ghost_state) != 0 ? "send the halo" : "send the halo's positions",
          .run = [reads](Batch& batch, std::int64_t /*step*/) {
            batch.work.domain->halo().begin_sharing(batch.work.store.rows(rows_to_share(batch, reads)));
          }};
}

Phase await_halo() {
  return {.name = "wait for the halo",
          .run = [](Batch& batch, std::int64_t /*step*/) { batch.work.domain->halo().finish_sharing(); }};
}

// The forces of a step follow each other, and move no particle that another reads. The halo is under way
// from before the first of them.
void share_halo(Phases& phases) {
  unsigned reads = 0;
  for (const Phase& phase : phases) reads |= phase.reads & ghost_data;
  if (reads == 0) return;
  auto reader =
      std::ranges::find_if(phases, [](const Phase& phase) { return (phase.reads & ghost_data) != 0; });
  if (!reader->overlaps_halo) reader = phases.insert(reader, await_halo());
  const auto last_move = std::find_if(std::reverse_iterator(reader), phases.rend(), [](const Phase& phase) {
    return (phase.writes & data::own_particle) != 0 || (phase.reads & data::other_particles) != 0;
  });
  phases.insert(last_move.base(), send_halo(reads));
}

// In the same steps as the phase that closes them.
Phase add_up(const Phase& closing, std::string what, auto sums_of) {
  return {.name = "add up " + what + " over the domains",
          .run =
              [sums_of](Batch& batch, std::int64_t /*step*/) {
                const std::span<ExactSum> sums = sums_of(batch);
                batch.work.domain->sums().add_up(sums.data(), sums.size());
              },
          .when = closing.when,
          .integrator = closing.integrator,
          .steps_ahead = closing.steps_ahead};
}

void add_up_sums(Phases& phases) {
  constexpr unsigned reading_hooks = Integrator::before_enter | Integrator::start | Integrator::end_step;
  Phases divided;
  for (const Phase& phase : phases) {
    if ((phase.operations & Integrator::close_force_sums) != 0) {
      divided.push_back(add_up(phase, "energies and virial", [](Batch& batch) {
        return std::span(batch.work.force_sums.virial(), batch.work.force_sums.size());
      }));
    }
    if ((phase.operations & reading_hooks) != 0) {
      divided.push_back(
          add_up(phase, "the sums of " + phase.integrator->type().name,
                 [integrator = phase.integrator](Batch& /*batch*/) { return integrator->sums(); }));
    }
    divided.push_back(phase);
  }
  phases = std::move(divided);
}

}  // namespace

void divide(StagePlan& plan, Schedule& schedule) {
  // Between series, the executor would see to the list.
  const auto update = std::ranges::find_if(
      plan.step, [](const Phase& phase) { return (phase.writes & data::neighbor_list) != 0; });
  if (update != plan.step.end()) schedule.repeated.insert(schedule.repeated.begin(), *update);
  for (Phases* phases :
       {&plan.start, &plan.step, &plan.forces, &schedule.first, &schedule.repeated, &schedule.last}) {
    share_halo(*phases);
    add_up_sums(*phases);
  }
}

}  // namespace perdure::engine
