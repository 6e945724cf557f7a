#include "physics/step/executor.hpp"

namespace perdure::engine {

void run_phases(const Phases& phases, Batch& batch) {
  for (const Phase& phase : phases) {
    const std::int64_t step = batch.step + phase.steps_ahead;
    if (!batch.is_due(phase.when, step)) continue;
    batch.device().set_step(step);
    phase.run(batch, step);
  }
}

void take_steps(const Phases& step, Batch& batch) {
  while (batch.step < batch.last_step && !batch.has_fault) {
    ++batch.step;
    run_phases(step, batch);
  }
}

void take_steps(const Schedule& schedule, Batch& batch) {
  run_phases(schedule.first, batch);
  while (++batch.step < batch.last_step) {
    run_phases(schedule.repeated, batch);
    if (batch.has_fault) return;
  }
  run_phases(schedule.last, batch);
}

}  // namespace perdure::engine
