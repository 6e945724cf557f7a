#pragma once

#include "physics/loops/pair_loop_cpu.hpp"
#ifdef __CUDACC__
#include "physics/loops/cuda/fused_step.cuh"
#endif

// Chooses the quickest compiled form of a kernel's pair loop that can serve a launch, and launches it.
namespace perdure::engine {

template <class K, PairPath path>
void launch_pair_path(Device& device, const ForceJob& job, const PairLaunch& launch) {
#ifdef __CUDACC__
  if constexpr (is_int32(path)) {
    if (device.is_gpu() && launch.fused != nullptr) return gpu::fused_loop<K, path>(device, job, launch);
  }
  if (device.is_gpu()) return gpu::pair_loop<K, path>(device, job, launch);
#endif
  cpu::pair_loop<K, path>(device, job, launch);
}

template <class K>
void launch_pairs(Device& device, const ForceJob& job, const PairLaunch& launch) {
  if (job.energy != nullptr || job.force_limit != 0 || launch.reads_fine_bits)
    return launch_pair_path<K, PairPath::general>(device, job, launch);
  if constexpr (DistanceKernel<K>) {
    if (!launch.weighted) {
      const bool one_type = launch.types == 1 && launch.is_simple();
      if (one_type) return launch_pair_path<K, PairPath::int32_one_type>(device, job, launch);
      return launch_pair_path<K, PairPath::int32>(device, job, launch);
    }
  }
  launch_pair_path<K, PairPath::int64>(device, job, launch);
}

}  // namespace perdure::engine
