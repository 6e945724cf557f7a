#include "runtime/device/nvml.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "runtime/device/memory_fit.hpp"

namespace perdure::engine {
namespace {

// From nvml.h, which is no part of a minimal CUDA toolkit.
constexpr int success = 0, function_not_found = 13;
constexpr int corrected = 0, uncorrected = 1, since_driver_load = 0;
constexpr unsigned long long not_available = ~0ULL;
struct ProcessInfo {
  unsigned pid;
  unsigned long long used_bytes;
  unsigned gpu_instance, compute_instance;
};

class Nvml {
 public:
  explicit Nvml(void* library) : library_(library) {}

  // The arguments must have the very types that the function takes.
  template <class... Args>
  int operator()(const char* name, Args... args) const {
    const auto function = reinterpret_cast<int (*)(Args...)>(dlsym(library_, name));
    return function ? function(args...) : function_not_found;
  }

 private:
  void* library_;
};

std::optional<std::uint64_t> ecc_errors(const Nvml& nvml, void* device, int kind) {
  unsigned long long count = 0;
  if (nvml("nvmlDeviceGetTotalEccErrors", device, kind, since_driver_load, &count) != success)
    return std::nullopt;
  return count;
}

std::vector<MemoryHolder> holders_of(const Nvml& nvml, void* device) {
  std::vector<MemoryHolder> holders;
  for (const char* query :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetMPSComputeRunningProcesses_v3",
        "nvmlDeviceGetGraphicsRunningProcesses_v3"}) {
    unsigned count = 1024;
    std::vector<ProcessInfo> processes(count);
    if (nvml(query, device, &count, processes.data()) != success) continue;
    processes.resize(std::min<std::size_t>(count, processes.size()));
    for (const ProcessInfo& process : processes) {
      if (process.pid == static_cast<unsigned>(getpid()) ||
          std::ranges::count(holders, process.pid, &MemoryHolder::pid) > 0)
        continue;
      MemoryHolder& holder = holders.emplace_back(MemoryHolder{process.pid});
      std::ifstream name(fmt::format("/proc/{}/comm", process.pid));
      std::getline(name, holder.name);
      if (process.used_bytes != not_available) holder.bytes = process.used_bytes;
    }
  }
  std::ranges::sort(holders, std::greater(), &MemoryHolder::bytes);
  return holders;
}

GpuHealth ask(const Nvml& nvml, const std::string& pci_id) {
  GpuHealth health;
  char driver[96] = {};
  if (nvml("nvmlSystemGetDriverVersion", driver, unsigned{sizeof driver - 1}) == success)
    health.driver = driver;
  void* device = nullptr;
  if (const int result = nvml("nvmlDeviceGetHandleByPciBusId_v2", pci_id.c_str(), &device)) {
    health.problem = fmt::format("NVML cannot find the GPU at {} (error {})", pci_id, result);
    return health;
  }
  health.ecc_corrected = ecc_errors(nvml, device, corrected);
  health.ecc_uncorrected = ecc_errors(nvml, device, uncorrected);
  if (RemappedRows rows{}; nvml("nvmlDeviceGetRemappedRows", device, &rows.correctable, &rows.uncorrectable,
                                &rows.pending, &rows.failed) == success) {
    health.rows = rows;
  }
  if (int pending = 0; nvml("nvmlDeviceGetRetiredPagesPendingStatus", device, &pending) == success) {
    health.retirement_pending = pending != 0;
  }
  health.holders = holders_of(nvml, device);
  return health;
}

}  // namespace

GpuHealth read_gpu_health(const std::string& pci_id, const char* library) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);  // never closed: CUDA may be using it too
  if (!handle) return {.problem = fmt::format("{} is not installed", library)};
  const Nvml nvml(handle);
  if (const int result = nvml("nvmlInit_v2"))
    return {.problem = fmt::format("NVML did not start (error {})", result)};
  GpuHealth health = ask(nvml, pci_id);
  nvml("nvmlShutdown");
  return health;
}

std::string describe(const std::vector<MemoryHolder>& holders) {
  std::string text;
  for (const MemoryHolder& holder : holders) {
    std::string details = holder.name;
    if (holder.bytes) details += (details.empty() ? "" : ", ") + mebibytes(*holder.bytes);
    text += fmt::format("{}process {}", text.empty() ? "" : ", ", holder.pid);
    if (!details.empty()) text += " (" + details + ")";
  }
  return text;
}

}  // namespace perdure::engine
