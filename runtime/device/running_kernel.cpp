#include "runtime/device/running_kernel.hpp"

#include <atomic>

namespace perdure::engine {
namespace {

constexpr std::int64_t no_step = -1;
constexpr auto relaxed = std::memory_order_relaxed;

std::atomic<const char*> running_name = nullptr;
std::atomic<std::int64_t> running_step = no_step;

}  // namespace

void set_running_kernel(const RunningKernel& kernel) {
  running_name.store(kernel.name, relaxed);
  running_step.store(kernel.step.value_or(no_step), relaxed);
}

RunningKernel running_kernel() {
  const std::int64_t step = running_step.load(relaxed);
  return {running_name.load(relaxed), step == no_step ? std::nullopt : std::optional(step)};
}

}  // namespace perdure::engine
