#include "physics/step/executor.hpp"

#include <algorithm>

namespace perdure::engine {
namespace {

bool is_due(const Phase& phase, const Batch& batch, std::int64_t step) {
  switch (phase.when) {
    case When::always: return true;
    case When::energies_wanted: return batch.sums_energies(step);
    case When::coupling: return phase.integrator->is_coupled_at(step);
    case When::after_coupling: return phase.integrator->is_coupled_at(step - 1);
    case When::rounding_update: return batch.is_last(step) && batch.updates_rounding;
  }
  return false;
}

// Takes all steps of a batch but the last. The host queues them in series, some way ahead of the device, with
// a new neighbour list where it expects the old one to go stale. If that comes sooner, the rest of a series
// does nothing, and the next one goes on from there.
class SeriesQueue {
 public:
  SeriesQueue(const Schedule& schedule, Batch& batch)
      : schedule_(schedule),
        batch_(batch),
        reports_(batch.work.reports),
        list_(batch.work.list_schedule(batch.stage)),
        steps_(static_cast<std::uint32_t>(batch.last_step - batch.first_step - 1)) {}

  void run() {
    while (reports_.steps_taken() < steps_ && !reports_.has_fault()) {
      if (is_far_enough_ahead()) {
        reports_.hear_one();
      } else {
        queue_next();
      }
    }
    reports_.hear_all();
    batch_.step = batch_.first_step + 1 + reports_.steps_taken();
    batch_.knows_list = steps_ > 0;
  }

 private:
  // Each length is a graph of its own.
  static constexpr std::uint32_t length_max = 16;

  std::uint32_t steps_queued() const { return reports_.steps_taken() + reports_.steps(); }

  bool is_far_enough_ahead() const {
    if (!batch_.device().runs_ahead()) return reports_.size() > 0;
    return reports_.series() == 3 || reports_.steps() > length_max + length_max / 2 ||
           steps_queued() >= steps_;
  }

  void queue_next() {
    std::uint32_t wanted = length_max;
    if (list_ != nullptr) {
      Device& device = batch_.device();
      if (list_->is_stale() || (device.runs_ahead() && list_->steps_left(device) == 0U))
        batch_.work.rebuild_list(batch_.stage);
      wanted = list_->steps_left(device).value_or(list_->age() / 2);
    }
    const std::uint32_t length = std::clamp(wanted, 1U, std::min(steps_ - steps_queued(), length_max));
    if (list_ != nullptr) list_->add_steps(length);
    queue_series(length);
  }

  void queue_series(std::uint32_t length) {
    BatchClock& clock = batch_.clock;
    clock.origin = batch_.first_step + 1 + steps_queued();
    batch_.device().begin_series();
    for (clock.place_in_series = 1; clock.place_in_series <= length; ++clock.place_in_series) {
      batch_.step = clock.origin + clock.place_in_series - 1;
      run_phases(schedule_.repeated, batch_);
    }
    if (schedule_.close_series) schedule_.close_series(batch_, length);
    reports_.post_steps(length);
    batch_.device().end_series();
    clock.origin = batch_.first_step;
    clock.place_in_series = 0;
  }

  const Schedule& schedule_;
  Batch& batch_;
  ReportQueue& reports_;
  ListSchedule* list_;
  std::uint32_t steps_;
};

}  // namespace

void run_phases(const Phases& phases, Batch& batch) {
  for (const Phase& phase : phases) {
    const std::int64_t step = batch.step + phase.steps_ahead;
    if (!is_due(phase, batch, step)) continue;
    batch.device().set_step(step);
    phase.run(batch, step);
  }
}

void take_steps(const Phases& step, Batch& batch) {
  while (batch.step < batch.last_step && !batch.has_fault()) {
    ++batch.step;
    run_phases(step, batch);
  }
}

void take_steps(const Schedule& schedule, Batch& batch) {
  run_phases(schedule.first, batch);
  if (batch.work.domain) {
    while (++batch.step < batch.last_step && !batch.has_fault()) run_phases(schedule.repeated, batch);
  } else {
    SeriesQueue(schedule, batch).run();
  }
  if (!batch.has_fault()) run_phases(schedule.last, batch);
}

}  // namespace perdure::engine
