#pragma once

#include "physics/step/phase.hpp"

// Runs phases. It knows none of them.
namespace perdure::engine {

// A batch of steps in a form that is quicker to run: see fusion.hpp. The loop over the steps is rotated, so
// that the end of one step and the beginning of the next lie side by side.
struct Schedule {
  Phases first;     // the beginning of the batch's first step
  Phases repeated;  // the rest of a step, and the beginning of the next; they are queued in series
  Phases last;      // the rest of the batch's last step
  // After each series, with the number of its steps.
  std::function<void(Batch&, std::uint32_t steps)> close_series;

  std::vector<std::string> fusions;  // a line on each that `repeated` has, for `perdure plan`
};

// Those that are due, at the batch's present step.
void run_phases(const Phases& phases, Batch& batch);

// The plain executor: every phase of every step, one by one. It defines the results.
void take_steps(const Phases& step, Batch& batch);
// The same results, sooner. Domains meet in every step, and so queue no series.
void take_steps(const Schedule& schedule, Batch& batch);

}  // namespace perdure::engine
