#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <cstdint>
#include <span>

#include "runtime/device/device.hpp"
#include "runtime/exact/hd.hpp"

#if PERDURE_CUDA && !defined(__CUDACC__)
#error "A file that holds kernels must be compiled as CUDA: name it .cu, or build it with `perdure build`"
#endif

// Launches a struct's call operator on the GPU. In a graph, a small launch may start while those before it
// still run, and then waits for them on the device.
namespace perdure::engine {

// A larger launch fills the GPU, and only loses by sharing it.
inline constexpr unsigned overlapping_blocks_max = 1024;

// Returns once all earlier launches have ended. Only a launch that `starts_early` needs to call it.
HD void await_earlier_launches() {
#if __CUDA_ARCH__ >= 900
  if (gridDim.x <= overlapping_blocks_max) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#ifdef __CUDACC__
namespace gpu {

// Turing has room for 1,024 threads on a multiprocessor, and every other card for at least 1,536.
#if __CUDA_ARCH__ == 750
#define PERDURE_RESIDENT_BLOCKS(Body) \
  (Body::resident_blocks * Body::block > 1024 ? 1024 / Body::block : Body::resident_blocks)
#else
#define PERDURE_RESIDENT_BLOCKS(Body) Body::resident_blocks
#endif

// A body that `starts_early` runs beside the launch before it, until it calls await_earlier_launches. Until
// then, it may touch only what no launch changes back to the latest that did not start early.
template <class Body>
__global__ void __launch_bounds__(Body::block, PERDURE_RESIDENT_BLOCKS(Body))
    kernel_of(const __grid_constant__ Body body) {
  const auto starts_early = [&] {
    if constexpr (requires { body.starts_early(); }) return body.starts_early();
    return false;
  };
#if __CUDA_ARCH__ >= 900
  if (gridDim.x <= overlapping_blocks_max) {
    starts_early() ? __threadfence() : await_earlier_launches();  // either empties the cache
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
  }
#endif
  body();
  if (starts_early()) await_earlier_launches();  // the next waits for this one alone
}

#if !defined(__CUDA_ARCH__) && __has_builtin(__builtin_clear_padding)
// Past an array of structs of over 64 bytes, g++ 12 clears the wrong bytes. This stops any program that has
// such an argument as it starts, so that a machine without a GPU finds the mistake too.
template <class Body>
const bool has_clearable_padding = [] {
  struct Followed {
    Body body;
    alignas(8) char last;
  };
  alignas(Followed) char bytes[sizeof(Followed)];
  std::memset(bytes, 1, sizeof(bytes));
  __builtin_clear_padding(reinterpret_cast<Followed*>(bytes));
  if (bytes[sizeof(bytes) - 1] == 0) return true;
  std::fprintf(stderr, "perdure: too large an array of structs in %s\n", __PRETTY_FUNCTION__);
  std::abort();
}();
#endif

}  // namespace gpu

// A Body has the constants `block` and `resident_blocks`, which are its launch bounds.
template <class Body>
void launch(Device& device, const char* name, std::uint64_t threads, Body body) {
  if (threads == 0) return;
  const auto* kernel = reinterpret_cast<const void*>(gpu::kernel_of<Body>);
  // Code for an older architecture has no wait, even where it runs on a newer one.
  static const bool waits = device.load(name, kernel) >= 90;
#if !defined(__CUDA_ARCH__) && __has_builtin(__builtin_clear_padding)
  // Equal arguments are recognised by their bytes.
  static_cast<void>(gpu::has_clearable_padding<Body>);
  if (device.is_in_series()) __builtin_clear_padding(&body);
#endif
  const auto blocks = static_cast<std::uint32_t>((threads + Body::block - 1) / Body::block);
  device.launch({name, kernel, blocks, Body::block, waits && blocks <= overlapping_blocks_max,
                 std::as_bytes(std::span(&body, 1)), device.branch()});
}
#endif

}  // namespace perdure::engine
