#pragma once

#include <algorithm>

namespace perdure::engine {

// Chooses how many threads work. A loop ends with its slowest thread, so one that shares its core with
// another process holds up all the others.
class ThreadGovernor {
 public:
  explicit ThreadGovernor(int most) : most_(most), threads_(most) {}

  int threads() const { return threads_; }

  // After a loop: how long it took, and the processor time that its threads spent on the work itself.
  void record(double seconds, double working_seconds) {
    seconds_ += seconds;
    working_seconds_ += working_seconds;
    if (seconds_ < window) return;
    const bool pays = threads_ == 1 || working_seconds_ > std::max(1.25, 0.3 * threads_) * seconds_;
    if (pays) {
      keep_or_add();
    } else {
      take_fewer();
    }
    seconds_ = working_seconds_ = 0;
  }

 private:
  // In seconds. A window spans a few of the scheduler's time slices.
  static constexpr double window = 0.015, pause_min = 0.1, pause_max = 4;

  void take_fewer() {
    threads_ -= std::max(threads_ / 4, 1);
    good_seconds_ = 0;
    pause_ = std::min(2 * pause_, pause_max);
  }

  // More threads are tried after a pause, which grows while they fail.
  void keep_or_add() {
    if ((good_seconds_ += seconds_) < pause_) return;
    if (threads_ > 1) pause_ = std::max(pause_ / 2, pause_min);
    threads_ = std::min(threads_ + std::max(threads_ / 3, 1), most_);
    good_seconds_ = 0;
  }

  int most_, threads_;
  double seconds_ = 0, working_seconds_ = 0;  // in this window
  double good_seconds_ = 0, pause_ = pause_min;
};

}  // namespace perdure::engine
