#pragma once

#include <span>
#include <vector>

#include "runtime/os/stopwatch.hpp"
#include "runtime/ranks/communicator.hpp"

namespace perdure::engine {

// How many particles each domain should own, over the mean. A rank that is busy for longer than the others
// gets fewer, be its particles costlier or its device slower.
class LoadShares {
 public:
  static constexpr double least = 0.3, most = 1.15;

  explicit LoadShares(Communicator& ranks)
      : ranks_(ranks), shares_(ranks.size(), 1), microseconds_(ranks.size()) {}

  std::span<const double> values() const { return shares_; }

  // Around each batch, so that the leader's file work does not count.
  void begin_work() { busy_seconds_ -= work_clock(); }
  void end_work() { busy_seconds_ += work_clock(); }
  // On all ranks, within a batch.
  void update();

 private:
  double work_clock() const { return age_.seconds() - ranks_.seconds_waiting(); }

  Communicator& ranks_;
  std::vector<double> shares_;
  std::vector<std::int64_t> microseconds_;
  Stopwatch age_;
  double busy_seconds_ = 0;
};

}  // namespace perdure::engine
