#include "physics/step/fusion.hpp"

#include <algorithm>

#include "physics/step/force_phases.hpp"
#include "physics/step/integrator_phases.hpp"

namespace perdure::engine {
namespace {

using Notes = std::vector<std::string>;

// Whether swapping the two could change a result.
bool depend(const Phase& a, const Phase& b) {
  const auto touched = [](const Phase& phase) {
    return phase.reads | phase.writes |
           ((phase.reads & data::other_particles) != 0 ? data::own_particle : 0U);
  };
  const unsigned shared = (a.writes & touched(b)) | (b.writes & touched(a));
  const bool are_of_two_groups = a.integrator != nullptr && b.integrator != nullptr &&
                                 a.integrator != b.integrator &&
                                 ((a.reads | b.reads) & data::other_particles) == 0;
  constexpr unsigned of_one_group = data::own_particle | data::forces | data::torques |
                                    data::integrator_state | data::integrator_sums | data::begin_scale |
                                    data::end_scale;
  return (shared & ~(are_of_two_groups ? of_one_group : 0)) != 0;
}

// Cuts the step after its last before_forces. Any other place would give the same results.
Schedule rotate(const Phases& step) {
  const auto moves = [](const Phase& phase) { return (phase.operations & Integrator::before_forces) != 0; };
  const auto cut = std::find_if(step.rbegin(), step.rend(), moves).base();
  Schedule schedule{.first = {step.begin(), cut}, .repeated = {cut, step.end()}, .last = {cut, step.end()}};
  for (Phase& phase : schedule.first) phase.steps_ahead = 1;
  std::erase_if(schedule.repeated, [](const Phase& phase) { return phase.when != When::always; });
  schedule.repeated.insert(schedule.repeated.end(), schedule.first.begin(), schedule.first.end());
  return schedule;
}

// Torques are cleared in every step, but often only a batch's last step has a reader: the checkpoint.
void drop_unread_torques(Phases& phases) {
  if (std::ranges::any_of(phases, [](const Phase& phase) { return (phase.reads & data::torques) != 0; }))
    return;
  std::erase_if(phases, [](const Phase& phase) { return phase.writes == data::torques; });
}

// Moves each pass of an integrator on to its next one, if nothing between them depends on it and one launch
// can do both. That saves a trip through memory.
void merge_particle_passes(Phases& phases, Notes& notes) {
  for (auto pass = phases.end(); pass != phases.begin();) {
    if ((--pass)->operations == 0) continue;
    const auto next =
        std::find_if(pass + 1, phases.end(), [&](const Phase& later) { return depend(*pass, later); });
    const unsigned both = next == phases.end() ? 0 : pass->operations | next->operations;
    // A launch does its operations in the order of their bits.
    if (both == 0 || next->integrator != pass->integrator || next->operations <= pass->operations ||
        !pass->integrator->can_combine(both))
      continue;
    const int steps_ahead = next->steps_ahead;
    std::erase(notes, "one launch: " + next->name);
    *next = phases::on_particles(*pass->integrator, both);
    next->steps_ahead = steps_ahead;
    notes.push_back("one launch: " + next->name);
    pass = phases.erase(pass);
  }
}

// Above this many threads, the host queues the next launch before the GPU has finished one.
constexpr std::int64_t threads_that_hide_a_launch = 200'000;

std::uint32_t steps_for_one_launch(const Batch& batch, std::int64_t step) {
  const Device& device = batch.device();
  const NeighborList& list = batch.work.list.value();
  const bool fills_gpu = device.is_gpu() && std::int64_t{batch.work.store.count()} * list.tuned().lanes >
                                                threads_that_hide_a_launch;
  // The report of the first step on a new list tells the tuner how long the build took.
  if (list.is_new() || fills_gpu || device.checks_kernels()) return 1;
  return static_cast<std::uint32_t>(std::min<std::int64_t>(batch.last_step - step, StepReport::steps_max));
}

StepReport launch_fused_step(Batch& batch, std::int64_t step, std::uint32_t force, Integrator& integrator,
                             std::uint32_t steps_max) {
  Workspace& work = batch.work;
  FusedStep fused = integrator.fused_step(batch.integrator_target(), step);
  fused.other_positions = work.store.other_positions();
  fused.queues = work.tile_queues;
  fused.queue = work.next_tile_queue ^= 1;
  const StepReport report = phases::launch_with_list_check(batch, step, force, &fused, steps_max);
  const std::uint32_t taken = report.steps_done + (report.is_stale ? 0 : 1);
  if (taken % 2 == 1) work.store.swap_positions();
  batch.step += std::max(taken, 1U) - 1;
  return report;
}

// Whether the force's launch can run the pass too.
bool can_move_particles(const Phase& force, const Phase& pass) {
  return force.fusable_force && pass.operations == (Integrator::after_forces | Integrator::before_forces) &&
         pass.integrator->type().integrator.splitting != Splitting::none && pass.integrator->group().everyone;
}

// With `takes_many_steps`, nothing else has to run between two steps.
auto force_and_move(const Phase& force, const Phase& pass, bool takes_many_steps) {
  return [force, pass, takes_many_steps](Batch& batch, std::int64_t step) {
    const std::uint32_t index = force.fusable_force.value();
    if (batch.work.roundings[index].reads_fine_bits == 0) {
      return launch_fused_step(batch, step, index, *pass.integrator,
                               takes_many_steps ? steps_for_one_launch(batch, step) : 1);
    }
    // The 32-bit loops cannot read those bits.
    const StepReport report = force.run_with_list_check(batch, step);
    if (!report.is_stale) pass.run(batch, step + 1);
    return report;
  };
}

// The plain check of the list makes the host wait for the device in every step. Here the first launch that
// reads the list checks it as it starts, so the host can queue the next step while this one runs. If that
// launch is followed by a kick and a drift, it does those too.
void fuse_around_pair_launch(Phases& phases, Notes& notes) {
  const auto update = std::ranges::find_if(
      phases, [](const Phase& phase) { return (phase.writes & data::neighbor_list) != 0; });
  if (update == phases.end()) return;
  const auto force = std::find_if_not(update + 1, phases.end(), std::mem_fn(&Phase::is_repeatable));
  if (force == phases.end() || !force->run_with_list_check) return;

  notes.push_back("the neighbour list is checked by the launch of " + force->name);
  auto check = force->run_with_list_check;
  auto end = force + 1;
  if (end != phases.end() && can_move_particles(*force, *end)) {
    const bool takes_many_steps = phases.size() == 3 && !end->integrator->is_ramped();
    check = force_and_move(*force, *end, takes_many_steps);
    std::erase(notes, "one launch: " + end->name);
    notes.push_back((takes_many_steps ? "one launch for many steps: " : "one launch: ") + force->name +
                    " + " + end->name);
    ++end;
  }

  for (auto part = update + 1; part != end; ++part) {
    update->reads |= part->reads;
    update->writes |= part->writes;
  }
  update->run = [before = Phases(update + 1, force), check](Batch& batch, std::int64_t step) {
    phases::with_fresh_list(batch, [&] {
      run_phases(before, batch);
      return check(batch, step);
    });
  };
  phases.erase(update + 1, end);
}

Notes fuse_launches(Phases& phases) {
  Notes notes;
  merge_particle_passes(phases, notes);
  fuse_around_pair_launch(phases, notes);
  return notes;
}

}  // namespace

Schedule fuse(const Phases& step) {
  Schedule schedule = rotate(step);
  drop_unread_torques(schedule.repeated);
  fuse_launches(schedule.first);
  schedule.fusions = fuse_launches(schedule.repeated);
  fuse_launches(schedule.last);
  return schedule;
}

}  // namespace perdure::engine
