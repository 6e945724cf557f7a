#pragma once

#include <array>

#include "physics/particles/grid.hpp"
#include "runtime/device/launch.hpp"

// What all the threads of a warp do together.
namespace perdure::engine::gpu {

__device__ __forceinline__ std::uint32_t warp_min(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(~0U, value);
#else
  for (int distance = 16; distance > 0; distance /= 2)
    value = min(value, __shfl_xor_sync(~0U, value, distance));
  return value;
#endif
}

__device__ __forceinline__ std::uint32_t warp_max(std::uint32_t value) { return ~warp_min(~value); }

__device__ __forceinline__ std::uint32_t warp_sum(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
#endif
}

template <class T>
__device__ __forceinline__ T value_of_thread(const T& value, std::uint32_t thread) {
  auto words = math::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(value);
#pragma unroll
  for (std::uint32_t& word : words) word = __shfl_sync(~0U, word, thread);
  return math::bit_cast<T>(words);
}

// A place for each thread that takes one, from `count` on, which then counts them too.
__device__ __forceinline__ std::uint32_t place_among(bool takes, std::uint32_t& count) {
  const unsigned takers = __ballot_sync(~0U, takes);
  const std::uint32_t place = count + __popc(takers & ((1U << threadIdx.x % 32) - 1));
  count += __popc(takers);
  return place;
}

// A range of slots from each thread, as one sequence, so that short ranges keep all threads busy too.
class JoinedRanges {
 public:
  __device__ __forceinline__ explicit JoinedRanges(SlotRange own) : end_(own.end - own.begin) {
    for (std::uint32_t distance = 1; distance < 32; distance *= 2) {
      const std::uint32_t before = __shfl_up_sync(~0U, end_, distance);
      if (threadIdx.x % 32 >= distance) end_ += before;
    }
    size_ = __shfl_sync(~0U, end_, 31), to_slot_ = own.end - end_;
  }

  __device__ std::uint32_t size() const { return size_; }

  __device__ __forceinline__ std::uint32_t operator[](std::uint32_t index) const {
    int holder = 0;
#pragma unroll
    for (int half = 16; half > 0; half /= 2)
      holder += __shfl_sync(~0U, end_, holder + half - 1) <= index ? half : 0;
    return index + __shfl_sync(~0U, to_slot_, holder);
  }

 private:
  std::uint32_t end_;  // of the thread's range, in the sequence
  std::uint32_t size_, to_slot_;
};

}  // namespace perdure::engine::gpu
