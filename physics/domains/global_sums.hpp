#pragma once

#include <cstdint>

#include "runtime/device/device.hpp"
#include "runtime/device/exact_sum.hpp"
#include "runtime/ranks/communicator.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// Adds what lies on the devices of all domains, and leaves the totals on each. These are all integers, so the
// totals are those of one device.
class GlobalSums {
 public:
  explicit GlobalSums(Communicator& ranks) : ranks_(ranks) {}

  // While planning: for a longer array than a few sums.
  void reserve(std::size_t count);
  void plan(StateRegistry& registry);
  void start(Device& device) { device_ = &device; }

  // Once, just before they are closed.
  void add_up(ExactSum* sums, std::size_t count) const;
  void add_up(std::int64_t* values, std::size_t count) const;

 private:
  static constexpr std::size_t sums_at_once = 32;

  Communicator& ranks_;
  Device* device_ = nullptr;
  std::size_t bytes_ = sums_at_once * sizeof(ExactSum);
  std::byte* on_host_ = nullptr;
};

}  // namespace perdure::engine
