#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A GPU's health and users, from NVIDIA's management library.
namespace perdure::engine {

struct MemoryHolder {
  unsigned pid;
  std::string name;                    // empty if it cannot be seen from here
  std::optional<std::uint64_t> bytes;  // some drivers do not say
};

struct RemappedRows {
  unsigned correctable, uncorrectable, pending, failed;
};

// What NVML knows of a GPU. A value is absent where the card or the driver does not report it.
struct GpuHealth {
  std::string problem;                                          // why NVML could not be asked, or empty
  std::string driver;                                           // as "580.65.06"
  std::optional<std::uint64_t> ecc_corrected, ecc_uncorrected;  // since the driver was loaded
  std::optional<RemappedRows> rows;
  std::optional<bool> retirement_pending;  // of pages, on cards before Ampere
  std::vector<MemoryHolder> holders;       // other than this process, the largest first
};

// Loads the library by name, so that the binary starts without it.
GpuHealth read_gpu_health(const std::string& pci_id, const char* library = "libnvidia-ml.so.1");

// As "process 12 (python, 300 MiB), process 34".
std::string describe(const std::vector<MemoryHolder>& holders);

}  // namespace perdure::engine
