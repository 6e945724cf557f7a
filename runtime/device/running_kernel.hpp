#pragma once

#include <cstdint>
#include <optional>

// Which kernel the host is running, for what has no device at hand: a signal handler, say.
namespace perdure::engine {

struct RunningKernel {
  const char* name = nullptr;        // null between kernels
  std::optional<std::int64_t> step;  // none outside a run
};

void set_running_kernel(const RunningKernel& kernel);
RunningKernel running_kernel();

}  // namespace perdure::engine
