#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/os/failure.hpp"
#include "runtime/ranks/communicator.hpp"

namespace perdure::engine {

// Ranks that are threads of one process, and read each other's memory.
class ThreadRanks {
 public:
  explicit ThreadRanks(int size) : posts_(size) {}

  // This object must outlive it.
  std::unique_ptr<Communicator> communicator(int rank);
  // From now on every wait throws the first failure that was given, so that no thread is left behind.
  void abort(const Failure& failure);

 private:
  class Member;

  struct Post {
    Communicator::Messages sends;
    std::span<std::int64_t> values;
  };

  // Returns the seconds that it waited.
  double meet();

  std::vector<Post> posts_;
  std::atomic<std::size_t> arrivals_ = 0;
  std::once_flag aborting_;
  std::optional<Failure> failure_;
  std::atomic<bool> has_failure_ = false;
};

}  // namespace perdure::engine
