#include "runtime/device/memory_fit.hpp"

#include <algorithm>
#include <thread>

#include "runtime/device/nvml.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// What would be free if this process had the card to itself. CUDA does not say how much of the used memory
// is our own context, so take the most that a context needs; that grows with the card.
std::size_t free_when_alone(std::size_t total, std::size_t free) {
  return std::max(free, total - std::min(1024 * mebibyte, total / 16));
}

}  // namespace

std::string mebibytes(std::size_t bytes) {
  return fmt::format("{} MiB", bytes / mebibyte + (bytes % mebibyte != 0));
}

void await_gpu_memory(const GpuIdentity& gpu, std::size_t bytes,
                      const std::function<std::size_t()>& free_bytes, std::chrono::milliseconds patience) {
  const std::size_t headroom = std::max(128 * mebibyte, gpu.total_bytes / 100);
  const auto fits = [&](std::size_t room) { return room >= headroom && bytes <= room - headroom; };
  const std::string needs =
      fmt::format("the plan needs {} and {} of headroom", mebibytes(bytes), mebibytes(headroom));

  std::size_t free = free_bytes();
  if (const std::size_t most = free_when_alone(gpu.total_bytes, free); !fits(most)) {
    fail(Exit::does_not_fit,
         "{}, but {} can give at most {} of its {}. Use fewer particles or a larger GPU; 'perdure plan' "
         "lists the "
         "buffers",
         needs, describe(gpu), mebibytes(most), mebibytes(gpu.total_bytes));
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; !fits(free) && std::chrono::steady_clock::now() < deadline; free = free_bytes()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  if (fits(free)) return;

  const std::string holders = describe(read_gpu_health(gpu.pci_id).holders);
  throw GpuUnavailable(
      fmt::format("{}, but only {} of {} are free on {}: the rest is held by {}. Wait, or use another GPU",
                  needs, mebibytes(free), mebibytes(gpu.total_bytes), describe(gpu),
                  holders.empty() ? "other processes" : holders),
      gpu);
}

}  // namespace perdure::engine
