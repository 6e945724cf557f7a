#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/os/failure.hpp"

// Finding and opening a GPU, and what happens when it fails.
namespace perdure::engine {

struct DeviceRequest {
  enum class Kind { automatic, cpu, gpu };
  Kind kind = Kind::automatic;
  std::optional<int> index;  // among the assigned GPUs; overrides the local rank and `avoid`
  ThreadCount threads;       // for open_cpu
  // UUIDs of GPUs that failed, the latest last. One is taken only if all are listed: that which failed first.
  std::vector<std::string> avoid;
};

// Reads auto, cpu, gpu or gpu:N; anything else is exit 2.
DeviceRequest parse_device(std::string_view text);

struct GpuIdentity {
  int index = 0;
  int assigned = 0;  // how many GPUs this process may use
  std::string name, uuid, pci_id;
  int architecture = 0;                         // 90 for sm_90
  std::string driver_version, runtime_version;  // of CUDA, as "13.0"
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;  // on opening, once the context exists
  bool mps = false;
  std::string compute_mode;  // default, exclusive or prohibited
};

// As "GPU 0 (NVIDIA H100, GPU-...)".
std::string describe(const GpuIdentity& gpu);

// Exit 69. The UUID is empty if the failure came before a GPU was chosen.
struct GpuUnavailable : Failure {
  GpuUnavailable(const std::string& message, GpuIdentity gpu = {}, Exit code = Exit::gpu_unavailable)
      : Failure(code, message), gpu(std::move(gpu)) {}
  GpuIdentity gpu;
};

// Exit 71. The binary is at fault and not the node, so neither another attempt nor another node would help.
struct NoCodeForGpu : GpuUnavailable {
  explicit NoCodeForGpu(const std::string& message, GpuIdentity gpu = {})
      : GpuUnavailable(message, std::move(gpu), Exit::does_not_fit) {}
};

struct KernelTime {
  std::string kernel;
  std::int64_t calls = 0;
  double seconds = 0;
};

enum class GpuFault { illegal_address, misaligned_address, trap, stall };

class Gpu : public Device {
 public:
  virtual const GpuIdentity& identity() const = 0;

  // Before allocating a plan: exit 71 if it could never fit, GpuUnavailable if after a short wait others
  // still hold the memory.
  virtual void require_memory(std::size_t bytes) = 0;

  // For the result of a library that calls CUDA itself.
  virtual void check(const char* call, int result) = 0;

  // Waits after each launch, so that a fault names its kernel and step.
  virtual void check_kernels(bool on) = 0;

  virtual void time_kernels(bool on) = 0;
  virtual std::vector<KernelTime> kernel_times() = 0;  // the costliest first

  // Queues a kernel, named "injected_" and the fault, that really commits it.
  virtual void provoke(GpuFault fault, double stall_seconds = 0) = 0;

 protected:
  Gpu() : Device(true, {}) {}
};

// Null for the CPU.
inline Gpu* as_gpu(Device& device) { return device.is_gpu() ? static_cast<Gpu*>(&device) : nullptr; }

// False for `cpu`, and for `auto` where no GPU is present or assigned. Makes no CUDA call.
bool wants_gpu(const DeviceRequest& request);

// Whether this engine was made by `perdure build --cpu-only`.
bool has_cpu_only_kernels();

// Names and total memory, without opening any. Throws GpuUnavailable rather than return none.
std::vector<GpuIdentity> assigned_gpus();

// Throws GpuUnavailable. `chosen` is told which GPU is about to be started, in case that hangs.
using GpuChosen = std::function<void(const GpuIdentity&)>;
std::unique_ptr<Gpu> open_gpu(const DeviceRequest& request, const GpuChosen& chosen = {});

// How every command gets its device.
inline std::unique_ptr<Device> open_device(const DeviceRequest& request, const GpuChosen& chosen = {}) {
  if (wants_gpu(request)) return open_gpu(request, chosen);
  return open_cpu(request.threads);
}

// An error after which the process may make no further CUDA call.
struct FatalGpuError {
  int code = 0;
  std::string name;                  // as "cudaErrorIllegalAddress"
  std::string call;                  // the CUDA call that returned it
  bool sticky = false;               // false for those that NVIDIA does not call so, such as 214 and 999
  bool hardware = false;             // the code itself blames the hardware
  bool maybe_from_mps = false;       // another MPS client may be the culprit
  std::string kernel;                // empty unless kernels were being checked
  std::optional<std::int64_t> step;  // likewise
  GpuIdentity gpu;
};

// One line: the error, the kernel and step if known, and the GPU.
std::string describe(const FatalGpuError& error);

// The handler must neither throw nor call CUDA. If it returns, _exit(80) follows. The default, which an
// empty handler restores, prints the error.
void on_fatal_gpu_error(std::function<void(const FatalGpuError&)> handler);

// Calls, total and mean time, and share, a line a kernel.
std::string format_kernel_times(const std::vector<KernelTime>& times);

}  // namespace perdure::engine
