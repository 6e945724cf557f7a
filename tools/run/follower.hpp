#pragma once

#include <functional>
#include <mutex>

#include "tools/run/rank_brief.hpp"

namespace perdure::engine {

// A rank other than the leader. It computes its domain as it is told, and writes no file.
class Follower {
 public:
  // For what befalls this rank alone. It does not return.
  using Report = std::function<void(const RankFault&)>;

  Follower(Communicator& ranks, DeviceRequest device, Report report)
      : ranks_(ranks), device_(std::move(device)), report_(std::move(report)) {}

  // Takes part in each attempt, and returns the leader's exit code. It throws what fails on this rank alone.
  int run();

  // Of the latest attempt, or empty. Any thread may ask.
  std::string directory();

 private:
  void take_part(const RankBrief& brief);

  Communicator& ranks_;
  DeviceRequest device_;
  Report report_;
  std::mutex mutex_;
  std::string directory_;
};

}  // namespace perdure::engine
