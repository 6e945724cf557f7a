#include <algorithm>

#include "runtime/device/cuda/faults.hpp"

namespace perdure::engine {
namespace {

__device__ int target[2];

// Addresses come as arguments, so that the compiler can neither drop nor mend the store.
__global__ void store_at(std::uintptr_t address) { *reinterpret_cast<volatile int*>(address) = 1; }

__global__ void store_past_target(int bytes) {
  *reinterpret_cast<volatile int*>(reinterpret_cast<char*>(target) + bytes) = 1;
}

__global__ void trap() { __trap(); }

__device__ std::uint64_t nanoseconds_now() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void stall(std::uint64_t nanoseconds) {
  const std::uint64_t start = nanoseconds_now();
  while (nanoseconds_now() - start < nanoseconds) __nanosleep(100000);
}

}  // namespace

const char* fault_kernel_name(GpuFault fault) {
  constexpr const char* names[] = {"injected_illegal_address", "injected_misaligned_address", "injected_trap",
                                   "injected_stall"};
  return names[static_cast<int>(fault)];
}

void launch_fault(GpuFault fault, double stall_seconds, cudaStream_t stream) {
  constexpr std::uintptr_t unmapped = 256;
  constexpr double longest_stall = 3600;
  switch (fault) {
    case GpuFault::illegal_address: store_at<<<1, 1, 0, stream>>>(unmapped); break;
    case GpuFault::misaligned_address: store_past_target<<<1, 1, 0, stream>>>(1); break;
    case GpuFault::trap: trap<<<1, 1, 0, stream>>>(); break;
    case GpuFault::stall:
      stall<<<1, 1, 0, stream>>>(
          static_cast<std::uint64_t>(1e9 * std::clamp(stall_seconds, 0.0, longest_stall)));
      break;
  }
}

const void* any_kernel() { return reinterpret_cast<const void*>(store_at); }

}  // namespace perdure::engine
