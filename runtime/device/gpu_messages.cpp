#include "runtime/device/gpu.hpp"

namespace perdure::engine {

std::string describe(const GpuIdentity& gpu) {
  return fmt::format("GPU {} ({}, {})", gpu.index, gpu.name, gpu.uuid);
}

std::string describe(const FatalGpuError& error) {
  std::string text =
      fmt::format("{} GPU error {} ({})", error.sticky ? "sticky" : "fatal", error.name, error.code);
  text += error.kernel.empty() ? " seen by " + error.call : " in kernel '" + error.kernel + "'";
  if (error.step) text += fmt::format(" at step {}", *error.step);
  if (!error.gpu.uuid.empty()) text += " on " + describe(error.gpu);
  if (error.hardware) text += "; this error comes from the hardware";
  if (error.maybe_from_mps) text += "; MPS may have passed it on from another process";
  return text;
}

std::string format_kernel_times(const std::vector<KernelTime>& times) {
  double total = 0;
  for (const KernelTime& time : times) total += time.seconds;
  std::string table = fmt::format("{:<32} {:>10} {:>12} {:>11} {:>6}\n", "kernel", "calls", "total (ms)",
                                  "mean (us)", "share");
  for (const KernelTime& time : times) {
    table += fmt::format("{:<32} {:>10} {:>12.3f} {:>11.2f} {:>5.1f}%\n", time.kernel, time.calls,
                         1e3 * time.seconds, 1e6 * time.seconds / static_cast<double>(time.calls),
                         total > 0 ? 100 * time.seconds / total : 0);
  }
  return table;
}

}  // namespace perdure::engine
