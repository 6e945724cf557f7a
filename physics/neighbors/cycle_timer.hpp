#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <utility>

namespace perdure::engine {

// The life of one neighbour list. A time that was not measured is infinite.
struct Cycle {
  std::uint32_t steps = 0, neighbors_peak = 0;
  double step_seconds = INFINITY, build_seconds = INFINITY;
};

// Times builds and steps from one StepReport to the next.
class CycleTimer {
 public:
  // The time until the next report is neither a build's nor a step's.
  void pause() { is_running_ = false; }

  // With the steps taken since the last report: none if a build came between.
  void record(std::uint32_t steps, std::uint32_t neighbors_peak) {
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_report_, now)).count();
    cycle_.steps += steps;
    cycle_.neighbors_peak = neighbors_peak;
    if (!std::exchange(is_running_, true)) return;
    if (steps == 0) {
      cycle_.build_seconds = seconds;
      return;
    }
    timed_steps_ += steps;
    timed_seconds_ += seconds;
    cycle_.step_seconds = timed_seconds_ / timed_steps_;
  }

  Cycle close() {
    timed_steps_ = timed_seconds_ = 0;
    return std::exchange(cycle_, {});
  }

 private:
  using Clock = std::chrono::steady_clock;

  Cycle cycle_;
  double timed_steps_ = 0, timed_seconds_ = 0;
  Clock::time_point last_report_;
  bool is_running_ = false;
};

}  // namespace perdure::engine
