#pragma once

#include "physics/kernels/pair_terms.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::gpu {

inline constexpr int pair_block = 128;

// A thread's share of one particle's list.
struct Share {
  const uint4* first;
  int stride;  // in uint4
  int quads;

  // The list is read once a step, so it should not push positions out of the cache.
  __device__ uint4 quad(int index) const { return __ldcs(first + index * stride); }
};

__device__ __forceinline__ Site load_site(const Site* sites, std::uint32_t slot) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(sites) + slot);
  return {words.x, words.y, words.z, words.w};
}

template <class K, bool plain>
__device__ __forceinline__ NarrowTotals narrow_totals(const ForceJob& job, const PairLaunch& launch,
                                                      const Metric& metric, std::uint32_t slot,
                                                      const Site& site, const Share& share) {
  NarrowTotals totals;
  const Entry<K> only = job.entry<K>(0);
  const Entry<K>* row = &job.entry<K>(site.type * launch.types);
  uint4 next = share.quads > 0 ? share.quad(0) : uint4{};
  for (int index = 0; index < share.quads; ++index) {
    const std::uint32_t others[4]{next.x, next.y, next.z, next.w};
    Site near[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) near[k] = load_site(job.particles.sites, others[k]);
    if (index + 1 < share.quads) next = share.quad(index + 1);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const Vec3 separation = metric.separation<!plain>(site, near[k]);
      const Real force_over_r =
          narrow_force_over_r(plain ? only : row[near[k].type], dot(separation, separation),
                              others[k] != slot, plain ? Shift::none : launch.shift, job.force_scale);
      totals.bound += math::abs(force_over_r);
      totals.x += static_cast<std::uint32_t>(round32(force_over_r * separation.x));
      totals.y += static_cast<std::uint32_t>(round32(force_over_r * separation.y));
      totals.z += static_cast<std::uint32_t>(round32(force_over_r * separation.z));
    }
  }
  return totals;
}

// Leaves the sum over a particle's threads in each of them. They lie `32 >> lanes_log2` apart in the warp.
template <class K, bool measure>
__device__ __forceinline__ void combine_lanes(PairTotals& totals, int lanes_log2) {
  for (int distance = 16; distance >= 32 >> lanes_log2; distance /= 2) {
    const auto add = [distance](std::int64_t& sum) {
      sum = wrapping_add(sum, __shfl_xor_sync(~0U, sum, distance));
    };
    add(totals.force.x), add(totals.force.y), add(totals.force.z);
    if constexpr (VectorKernel<K>) add(totals.torque.x), add(totals.torque.y), add(totals.torque.z);
    if constexpr (measure) {
#pragma unroll
      for (std::int64_t& sum : totals.measured) add(sum);
      totals.overflowed |= __shfl_xor_sync(~0U, totals.overflowed, distance);
    }
  }
}

__device__ __forceinline__ std::uint32_t warp_sum(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
#endif
}

template <class K, PairPath path>
__global__ void __launch_bounds__(pair_block)
    pair_kernel(const __grid_constant__ ForceJob job, const __grid_constant__ PairLaunch launch) {
  constexpr bool measure = path == PairPath::measured;
  const std::uint32_t thread = blockIdx.x * pair_block + threadIdx.x;
  if (heed_staleness(job, launch, thread == 0)) return;

  const std::uint32_t per_warp = 32 >> launch.lanes_log2;
  const std::uint32_t lane = threadIdx.x % 32 >> (5 - launch.lanes_log2);
  const std::uint32_t wanted = thread / 32 * per_warp + (threadIdx.x & (per_warp - 1));
  const bool exists = wanted < job.particles.count;
  const std::uint32_t slot = exists ? wanted : 0;

  const Metric metric = job.particles.geometry->to_length;
  const Site site = load_site(job.particles.sites, slot);
  const std::uint32_t quads = exists ? launch.list.counts[slot] / NeighborView::quad : 0;
  const Share share{reinterpret_cast<const uint4*>(&launch.list.at(slot, 0)) + 32 * lane,
                    32 << launch.lanes_log2,
                    static_cast<int>((quads + (1U << launch.lanes_log2) - 1 - lane) >> launch.lanes_log2)};

  PairTotals totals;
  bool done = false;
  if constexpr (is_narrow(path)) {
    const NarrowTotals narrow =
        narrow_totals<K, path == PairPath::plain>(job, launch, metric, slot, site, share);
    done = narrow.is_exact(launch.longest_cutoff);
    if (done) totals.force = narrow.force();
  }
  if (!done) {
    for (int index = 0; index < share.quads; ++index) {
      uint4 others = share.quad(index);
#pragma unroll 1
      for (int k = 0; k < 4; ++k, others = {others.y, others.z, others.w, 0}) {
        add_pair<K, measure>(job, launch, metric, slot, site, others.x, totals);
      }
    }
  }

  combine_lanes<K, measure>(totals, launch.lanes_log2);
  const std::uint32_t checksum =
      warp_sum(exists && lane == 0 ? store_totals<K, measure>(job, launch, slot, totals) : 0);
  if (threadIdx.x % 32 == 0)
    atomic_add(&job.report.status->force_checksum[blockIdx.x % Status::checksum_copies], checksum);
}

template <class K, PairPath path>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& pairs) {
  const std::uint64_t threads = std::uint64_t{job.particles.count} << pairs.lanes_log2;
  launch(device, K::name, pair_kernel<K, path>, threads, pair_block, job, pairs);
}

}  // namespace perdure::gpu
