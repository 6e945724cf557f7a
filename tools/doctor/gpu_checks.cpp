#include <algorithm>
#include <chrono>
#include <cstring>
#include <span>

#include "runtime/device/memory_fit.hpp"
#include "tools/doctor/checks.hpp"

namespace perdure::engine::doctor {
namespace {

Fact count(std::uint64_t value) { return static_cast<std::int64_t>(value); }

void note_errors(const GpuHealth& health, Finding& finding) {
  if (health.ecc_uncorrected) {
    finding.facts["ecc_corrected"] = count(health.ecc_corrected.value_or(0));
    finding.facts["ecc_uncorrected"] = count(*health.ecc_uncorrected);
    finding.message += fmt::format("; ECC errors: {} corrected, {} uncorrected",
                                   health.ecc_corrected.value_or(0), *health.ecc_uncorrected);
  } else {
    finding.message += "; ECC is off or absent";
  }
  if (const auto& rows = health.rows) {
    finding.facts["remapped_rows"] = count(rows->correctable + rows->uncorrectable);
    finding.facts["remap_pending"] = rows->pending != 0;
    finding.facts["remap_failed"] = rows->failed != 0;
    finding.message += fmt::format("; {} remapped rows", rows->correctable + rows->uncorrectable);
  }
}

template <class Copy>
double best_rate(std::size_t bytes, Copy copy) {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const Clock::time_point start = Clock::now();
    copy();
    best = std::max(best,
                    static_cast<double>(bytes) / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace

Finding check_driver(const GpuIdentity& gpu) {
  return {"driver",
          Verdict::ok,
          fmt::format("CUDA driver {}, runtime {}; GPUs visible: {}", gpu.driver_version, gpu.runtime_version,
                      gpu.assigned),
          {{"driver_version", gpu.driver_version},
           {"runtime_version", gpu.runtime_version},
           {"visible", gpu.assigned}}};
}

Finding check_device(const GpuIdentity& gpu) {
  Finding finding{
      "device",
      Verdict::ok,
      fmt::format("{}, sm_{}, {}, PCI {}; compute mode {}; MPS {}", gpu.name, gpu.architecture, gpu.uuid,
                  gpu.pci_id, gpu.compute_mode, gpu.mps ? "on (a fault in any client ends them all)" : "off"),
      {{"name", gpu.name},
       {"uuid", gpu.uuid},
       {"pci_id", gpu.pci_id},
       {"architecture", gpu.architecture},
       {"compute_mode", gpu.compute_mode},
       {"mps", gpu.mps}},
      gpu.index};
  if (gpu.compute_mode == "prohibited") {
    finding.verdict = Verdict::failed;
    finding.message += ". Ask the administrator to run 'nvidia-smi -c DEFAULT'";
  }
  return finding;
}

Finding check_health(const GpuHealth& health) {
  if (!health.problem.empty()) {
    return {
        "health", Verdict::warning,
        health.problem + ", so ECC errors and other processes cannot be seen. Check that nvidia-smi works"};
  }
  Finding finding{"health", Verdict::ok, "driver " + health.driver, {{"driver", health.driver}}};
  note_errors(health, finding);
  finding.facts["other_processes"] = count(health.holders.size());
  finding.message +=
      health.holders.empty() ? "; no other process" : "; memory is held by " + describe(health.holders);

  const auto conclude = [&finding](Verdict verdict, const char* advice) {
    finding.verdict = verdict;
    finding.message += advice;
  };
  const RemappedRows rows = health.rows.value_or(RemappedRows{});
  if (rows.failed != 0) {
    conclude(Verdict::failed, ". A row could not be remapped: ask the administrator to replace this GPU");
  } else if (health.ecc_uncorrected.value_or(0) > 0) {
    conclude(Verdict::failed,
             ". Its memory has lost data: use another GPU until the administrator resets this one");
  } else if (rows.pending != 0 || health.retirement_pending.value_or(false)) {
    conclude(Verdict::warning, ". Bad memory is still in use: ask the administrator to reset this GPU");
  }
  return finding;
}

Finding check_memory(const GpuIdentity& started) {
  const bool crowded = started.free_bytes < started.total_bytes / 2;
  return {"memory",
          crowded ? Verdict::warning : Verdict::ok,
          fmt::format("{} of {} free{}", mebibytes(started.free_bytes), mebibytes(started.total_bytes),
                      crowded ? ". Other processes hold most of it: wait for them, or use another GPU" : ""),
          {{"free_bytes", count(started.free_bytes)}, {"total_bytes", count(started.total_bytes)}}};
}

Finding check_copies(Device& device) {
  constexpr std::size_t bytes = std::size_t{32} << 20;
  constexpr double slowest_sound_link = 1.5e9;  // bytes a second: two lanes of PCIe 3
  const std::span words(static_cast<std::uint64_t*>(device.allocate_host(bytes)), bytes / 8);
  void* on_device = device.allocate(bytes);
  const auto pattern = [](std::size_t i) { return (i + 1) * 0x9e3779b97f4a7c15U; };

  for (std::size_t i = 0; i < words.size(); ++i) words[i] = pattern(i);
  const double up = best_rate(bytes, [&] {
    device.upload(on_device, words.data(), bytes);
    device.synchronize();
  });
  std::memset(words.data(), 0, bytes);
  const double down = best_rate(bytes, [&] { device.download(words.data(), on_device, bytes); });
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] != pattern(i)) {
      return {"copies", Verdict::failed,
              fmt::format("data came back changed near byte {}. {}", 8 * i, leave_node)};
    }
  }
  const bool slow = std::min(up, down) < slowest_sound_link;
  return {"copies",
          slow ? Verdict::warning : Verdict::ok,
          fmt::format("{:.1f} GB/s to the GPU, {:.1f} GB/s from it{}", up / 1e9, down / 1e9,
                      slow ? ". Checkpoints will be slow: look at the PCIe link with 'nvidia-smi -q'" : ""),
          {{"upload_bytes_per_second", up}, {"download_bytes_per_second", down}}};
}

}  // namespace perdure::engine::doctor
