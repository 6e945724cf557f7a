#pragma once

#include <functional>

#include "runtime/device/gpu.hpp"
#include "runtime/recovery/injection.hpp"

namespace perdure::engine {

// What a rehearsed fault happens to, on one rank.
struct FaultVictim {
  Device& device;
  bool checks_kernels;
  double stall_seconds;
  std::function<void(const FatalGpuError&)> on_simulated_error;  // which does not return
  std::function<void(bool exponent)> flip_bit;
};

void commit_fault(Injection::Kind kind, std::int64_t step, const FaultVictim& victim);

}  // namespace perdure::engine
