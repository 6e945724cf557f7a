#pragma once

#include "physics/loops/cuda/pair_loop.cuh"
#include "physics/loops/fused_step.hpp"

// The GPU's pair loop with a FusedStep: it moves the particles too, and can take many steps.
namespace perdure::engine::gpu {

// Hands out the tiles of all steps in order, a tile being one block's work. Only a running block holds one,
// so waiting for the step before cannot deadlock, however few blocks the GPU has room for.
class TileQueue {
 public:
  __device__ explicit TileQueue(const FusedStep& fused) : word_(fused.queues + fused.queue) {}

  // Returns the step and the tile, once the step before is done or if there is no such step.
  __device__ __forceinline__ uint2 next(bool has_finished_one, std::uint32_t steps) const {
    __shared__ uint2 taken;
    __syncthreads();
    if (threadIdx.x == 0) taken = take(has_finished_one, steps);
    __syncthreads();
    return taken;
  }

 private:
  // The word's low half counts the tiles taken, and its high half those finished.
  __device__ __forceinline__ uint2 take(bool has_finished_one, std::uint32_t steps) const {
    const std::uint64_t change = std::uint64_t{has_finished_one} << 32 | 1;
    std::uint64_t word = 0;
    asm volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
                 : "=l"(word)
                 : "l"(word_), "l"(change)
                 : "memory");
    const auto ticket = static_cast<std::uint32_t>(word);
    const std::uint32_t step = ticket / gridDim.x;
    for (word += change; step < steps && word >> 32 < step * gridDim.x;)
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(word_) : "memory");
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
    asm volatile("fence.acquire.gpu;" ::: "memory");
#else
    __threadfence();
#endif
    return {step, ticket % gridDim.x};
  }

  std::uint64_t* word_;
};

// False if the list is stale.
template <class K, PairPath path>
__device__ __forceinline__ bool fused_tile(const ForceJob& first, const PairLaunch& launch,
                                           const FusedStep& fused, std::uint32_t step, std::uint32_t tile) {
  const ForceJob job = fused.job_at(first, step);
  const ThreadPlace place(job, launch, tile);
  Vec3d force;
  if (!add_up<K, path>(job, launch, place, step, force)) return false;
  if (place.is_owner()) fused.move(first, step, place.slot, job.total_force(place.slot, force));
  return true;
}

template <class K, PairPath path>
__global__ void __launch_bounds__(pair_block, resident_blocks<K>(path))
    fused_kernel(const __grid_constant__ ForceJob job, const __grid_constant__ PairLaunch launch,
                 const __grid_constant__ FusedStep fused) {
  if (blockIdx.x == 0 && threadIdx.x == 0) fused.queues[1 - fused.queue] = 0;
  const TileQueue queue(fused);
  uint2 work = launch.steps_max == 1 ? uint2{0, blockIdx.x} : queue.next(false, launch.steps_max);
  while (work.x < launch.steps_max && fused_tile<K, path>(job, launch, fused, work.x, work.y) &&
         launch.steps_max > 1) {
    work = queue.next(true, launch.steps_max);
  }
}

template <class K, PairPath path>
void fused_loop(Device& device, const ForceJob& job, const PairLaunch& pairs) {
  launch(device, K::name, fused_kernel<K, path>, threads_for(job, pairs), pair_block, job, pairs,
         *pairs.fused);
}

}  // namespace perdure::engine::gpu
