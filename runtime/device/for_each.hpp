#pragma once

#include <cstdint>

#include "runtime/device/device.hpp"
#include "runtime/device/threads.hpp"
#include "runtime/exact/hd.hpp"

#if PERDURE_CUDA && !defined(__CUDACC__)
#error "A file that holds kernels must be compiled as CUDA: name it .cu, or build it with `perdure build`"
#endif

// Runs one loop body on either back end: as a loop on the CPU, or as a launch on the GPU.
namespace perdure::engine {

#ifdef __CUDACC__
template <class... Parameters, class... Arguments>
void launch(Device& device, const char* name, void (*kernel)(Parameters...), std::uint64_t threads, int block,
            const Arguments&... arguments) {
  const auto blocks = static_cast<unsigned>((threads + block - 1) / block);
  device.launching(name);
  kernel<<<blocks, block, 0, static_cast<cudaStream_t>(device.stream())>>>(arguments...);
  device.launched();
}

template <class Body>
__global__ void for_each_kernel(std::uint32_t count, const __grid_constant__ Body body) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}
#endif

// A loop of the CPU back end, as a named launch.
template <class Body>
void launch_ranges(Device& device, const char* name, std::uint32_t count, const Body& body) {
  device.launching(name);
  for_ranges(device.threads(), count, body);
  device.launched();
}

// Calls body(i) for each i below `count`, in no particular order.
template <class Body>
void for_each(Device& device, const char* name, std::uint32_t count, const Body& body) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) return launch(device, name, for_each_kernel<Body>, count, 128, count, body);
#endif
  launch_ranges(device, name, count, [&body](std::uint32_t begin, std::uint32_t end) {
    const Body own = body;  // a copy that no store can alias
    for (std::uint32_t i = begin; i < end; ++i) own(i);
  });
}

}  // namespace perdure::engine
