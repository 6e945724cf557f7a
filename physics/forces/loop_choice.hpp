#pragma once

#include <algorithm>
#include <array>

namespace perdure::engine {

// Which of the CPU's two pair loops a force takes. They give the same bits, and which is quicker depends on
// the kernel, the processor and the threads. So now and then each is timed.
class LoopChoice {
 public:
  bool takes_whole_rows() const { return launches_ < 2 * trials ? launches_ < trials : rows_are_quicker_; }

  void record(double seconds) {
    if (launches_ < 2 * trials) seconds_[launches_ / trials][launches_ % trials] = seconds;
    if (++launches_ == 2 * trials) rows_are_quicker_ = median(seconds_[0]) < median(seconds_[1]);
    launches_ %= period;
  }

 private:
  static constexpr int trials = 5, period = 500;

  static double median(std::array<double, trials> seconds) {
    std::sort(seconds.begin(), seconds.end());
    return seconds[trials / 2];
  }

  std::array<double, trials> seconds_[2]{};
  int launches_ = 0;
  bool rows_are_quicker_ = false;
};

}  // namespace perdure::engine
