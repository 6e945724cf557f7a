#pragma once

#include <cstdint>

#include "runtime/device/launch.hpp"

// Runs one loop body on either back end: as a loop on the CPU, or as a launch on the GPU.
namespace perdure::engine {

// A body may have `bool begin()`, which completes a copy of it from the device's memory, or says that the
// launch has nothing to do.
template <class Body>
concept HasBegin = requires(Body body) {
  body.begin();
};

// The threads of one GPU block, or one thread of the CPU.
struct Block {
  static constexpr int size = 512;

  // Calls body(i) for each i below `count`, and waits for all of them.
  template <class Body>
  HD static void for_each(std::uint32_t count, const Body& body) {
#ifdef __CUDA_ARCH__
    for (std::uint32_t i = threadIdx.x; i < count; i += size) body(i);
    __syncthreads();
#else
    for (std::uint32_t i = 0; i < count; ++i) body(i);
#endif
  }
};

#ifdef __CUDACC__
namespace gpu {

template <class Body>
struct Each {
  static constexpr int block = 128, resident_blocks = 0;
  std::uint32_t count;
  Body body;

  __device__ bool starts_early() const requires requires(const Body early) { early.starts_early(); }
  { return body.starts_early(); }

  __device__ __forceinline__ void operator()() const {
    const std::uint32_t i = blockIdx.x * block + threadIdx.x;
    if (i >= count) return;
    if constexpr (HasBegin<Body>) {
      if (Body own = body; own.begin()) own(i);
    } else {
      body(i);
    }
  }
};

template <class Body>
struct OneBlock {
  static constexpr int block = Block::size, resident_blocks = 1;
  Body body;

  __device__ __forceinline__ void operator()() const {
    __shared__ typename Body::Shared shared;
    body(shared);
  }
};

}  // namespace gpu
#endif

// Work of the CPU back end, as a named launch.
template <class Work>
void launch_on_cpu(Device& device, const char* name, const Work& work) {
  device.launching(name);
  work();
  device.launched();
}

// Calls body(i) for each i below `count`, in no particular order.
template <class Body>
void for_each(Device& device, const char* name, std::uint32_t count, Body body) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) return launch(device, name, count, gpu::Each<Body>{count, body});
#endif
  if constexpr (HasBegin<Body>) {
    if (!body.begin()) return;
  }
  launch_on_cpu(device, name, [&] {
    device.team().for_ranges(count, [&body](std::uint32_t begin, std::uint32_t end) {
      const Body own = body;  // a copy that no store can alias
      for (std::uint32_t i = begin; i < end; ++i) own(i);
    });
  });
}

// Calls body(shared) in each thread of a Block, where `shared` is a Body::Shared that they all see.
template <class Body>
void in_one_block(Device& device, const char* name, const Body& body) {
#ifdef __CUDACC__
  if (device.is_gpu()) return launch(device, name, Block::size, gpu::OneBlock<Body>{body});
#endif
  typename Body::Shared shared;
  launch_on_cpu(device, name, [&] { body(shared); });
}

}  // namespace perdure::engine
