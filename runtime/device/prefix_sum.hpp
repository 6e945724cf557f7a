#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/device/device.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// Turns counts into the start of each range, as a counting sort needs.
class PrefixSum {
 public:
  static constexpr std::uint32_t quad = 4;  // a GPU thread reads and writes this many at once

  struct Arrays {
    std::uint32_t* counts = nullptr;
    std::uint32_t* starts = nullptr;
    char* scratch = nullptr;  // for Thrust
    std::size_t scratch_bytes = 0;
  };

  PrefixSum(StateRegistry& registry, const std::string& label, std::size_t size_max);
  PrefixSum(const PrefixSum&) = delete;
  PrefixSum& operator=(const PrefixSum&) = delete;
  ~PrefixSum() = default;

  std::uint32_t* counts() const { return arrays_.counts; }
  const std::uint32_t* starts() const { return arrays_.starts; }

  // Sets each of the first `size` starts to the sum of the counts before it, and those counts back to zero.
  // Later counts must be zero, and later starts may change.
  void run(Device& device, std::uint32_t size) const;

 private:
  Arrays arrays_;
};

void prefix_sum_on_gpu(Device& device, const PrefixSum::Arrays& arrays, std::uint32_t size);

}  // namespace perdure::engine
