#pragma once

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/for_each.hpp"

// The pair loop on the GPU. A few threads of one warp share each particle's neighbours.
namespace perdure::engine::gpu {

inline constexpr int pair_block = 128;
inline constexpr int quads_ahead = 3;

// This sets how many registers a thread gets. The int32 loops wait on memory, so they want many threads.
template <class K>
constexpr int resident_blocks(PairPath path) {
  return is_int32(path) ? 8 : path == PairPath::int64 || DistanceKernel<K> ? 5 : 4;
}

// Reads a thread's part of one particle's list, once, from front to back.
class ListReader {
 public:
  // The first quad is asked for before the count is known, so that both arrive together.
  __device__ __forceinline__ ListReader(const PairLaunch& launch, std::uint32_t slot, std::uint32_t lane,
                                        bool exists)
      : next_(reinterpret_cast<const uint4*>(&launch.list.at(slot, 0)) + 32 * lane),
        stride_(32 << launch.lanes_log2) {
    load_if(lane < launch.list.capacity / NeighborView::quad);
    const std::uint32_t quads = exists ? launch.list.counts[slot] / NeighborView::quad : 0;
    left_ = static_cast<int>((quads + (1U << launch.lanes_log2) - 1 - lane) >> launch.lanes_log2);
  }

  __device__ bool is_empty() const { return left_ == 0; }

  __device__ uint4 front() const { return quad_; }

  // Also prefetches the quads to come: memory takes longer to answer than a quad takes to work through.
  __device__ __forceinline__ void pop() {
    next_ += stride_;
    load_if(--left_ > 0);
    if (left_ > quads_ahead) asm volatile("prefetch.global.L2 [%0];" ::"l"(next_ + quads_ahead * stride_));
  }

 private:
  // A streaming load does not push positions out of the cache. It is in assembly so that the compiler cannot
  // move it.
  __device__ __forceinline__ void load_if(bool wanted) {
    asm volatile(
        "{ .reg .pred wanted; setp.ne.u32 wanted, %5, 0; @wanted ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4]; "
        "}"
        : "+r"(quad_.x), "+r"(quad_.y), "+r"(quad_.z), "+r"(quad_.w)
        : "l"(next_), "r"(static_cast<unsigned>(wanted)));
  }

  const uint4* next_;
  int stride_, left_;
  uint4 quad_{};
};

__device__ __forceinline__ PositionType load_position(const PositionType* positions, std::uint32_t slot) {
  PositionType position;
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(position.x), "=r"(position.y), "=r"(position.z), "=r"(position.type)
               : "l"(positions + slot));
  return position;
}

template <class K, bool one_type, bool is_simple>
__device__ __forceinline__ Int32Totals int32_totals(const ForceJob& job, const PairLaunch& launch,
                                                    const Metric& metric, std::uint32_t slot,
                                                    const PositionType& position, ListReader reader) {
  Int32Totals totals;
  PairTotals::Magnitudes magnitudes(launch.magnitude_start);
  const Entry<K> only = job.entry<K>(0);
  const Entry<K>* row = &job.entry<K>(position.type * launch.types);
  while (!reader.is_empty()) {
    const uint4 quad = reader.front();
    const std::uint32_t others[4]{quad.x, quad.y, quad.z, quad.w};
    PositionType near[4];
    bool is_other[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      near[k] = load_position(job.particles.positions, others[k]);
      is_other[k] = others[k] != slot;
    }
    reader.pop();  // only now, so that the next quad can go into this one's registers
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const Vec3 separation = metric.separation<!is_simple>(position, near[k]);
      const auto* mixed = static_cast<const Entry<K>*>(__builtin_assume_aligned(row + near[k].type, 16));
      const Real force_over_r =
          int32_force_over_r<is_simple>(one_type ? only : *mixed, dot(separation, separation), is_other[k],
                                        is_simple ? Shift::none : launch.shift, launch.force_scale);
      magnitudes.add(force_over_r);
      totals.x += static_cast<std::uint32_t>(round32(force_over_r * separation.x));
      totals.y += static_cast<std::uint32_t>(round32(force_over_r * separation.y));
      totals.z += static_cast<std::uint32_t>(round32(force_over_r * separation.z));
    }
  }
  totals.magnitude = magnitudes.total();
  return totals;
}

template <class K, PairPath path>
__device__ __forceinline__ PairTotals int64_totals(const ForceJob& job, const PairLaunch& launch,
                                                   std::uint32_t slot, const PairTotals::Scales& scales,
                                                   ListReader reader) {
  const Metric metric = job.particles.geometry->to_length;
  const PositionType position = job.particles.positions[slot];
  PairTotals totals;
  PairTotals::Magnitudes magnitudes(launch.magnitude_start);
  while (!reader.is_empty()) {
    uint4 others = reader.front();
    reader.pop();
#pragma unroll 1
    for (int k = 0; k < 4; ++k, others = {others.y, others.z, others.w, 0}) {
      add_pair<K, path>(job, launch, metric, slot, position, others.x, scales, magnitudes, totals);
    }
  }
  totals.magnitude = magnitudes.total();
  return totals;
}

// These leave the total over a particle's threads in each of them. They lie `32 >> lanes_log2` apart in the
// warp.
__device__ __forceinline__ void combine_lanes(Int32Totals& totals, int lanes_log2) {
  for (int distance = 16; distance >= 32 >> lanes_log2; distance /= 2) {
    const auto add = [distance](auto& sum) { sum += __shfl_xor_sync(~0U, sum, distance); };
    add(totals.x), add(totals.y), add(totals.z), add(totals.magnitude);
  }
}

template <class K, bool measure>
__device__ __forceinline__ void combine_lanes(PairTotals& totals, int lanes_log2) {
  for (int distance = 16; distance >= 32 >> lanes_log2; distance /= 2) {
    const auto partners = [distance](auto value) { return __shfl_xor_sync(~0U, value, distance); };
    const auto add = [&](auto& sum) {
#pragma unroll
      for (std::int64_t& part : sum.quanta) part = wrapping_add(part, partners(part));
      sum.largest_bits = math::max(sum.largest_bits, partners(sum.largest_bits));
    };
    add(totals.force);
    totals.magnitude += partners(totals.magnitude);
    if constexpr (VectorKernel<K>) add(totals.torque);
    if constexpr (measure) {
      add(totals.virial), add(totals.energy);
      totals.pairs += partners(totals.pairs);
      totals.nearest2 = math::min(totals.nearest2, partners(totals.nearest2));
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

// A thread's particle in a tile, and which of that particle's threads it is.
struct ThreadPlace {
  std::uint32_t lane, slot;
  bool exists, is_first;

  __device__ __forceinline__ ThreadPlace(const ForceJob& job, const PairLaunch& launch, std::uint32_t tile) {
    const std::uint32_t thread = tile * pair_block + threadIdx.x;
    const std::uint32_t per_warp = 32 >> launch.lanes_log2;
    const std::uint32_t wanted = thread / 32 * per_warp + (threadIdx.x & (per_warp - 1));
    lane = threadIdx.x % 32 >> (5 - launch.lanes_log2);
    exists = wanted < job.particles.count;
    slot = exists ? wanted : 0;
    is_first = thread == 0;
  }
  __device__ bool is_owner() const { return exists && lane == 0; }
};

__device__ __forceinline__ void add_checksums(const ForceJob& job, std::uint32_t checksum) {
  const std::uint32_t sum = warp_sum(checksum);
  if (threadIdx.x % 32 == 0)
    atomic_add(&job.report.status->force_checksum[blockIdx.x % Status::checksum_copies], sum);
}

// False if the list is stale. A pass that one particle needs is made by its whole warp, which changes nothing
// for the others, and saves the registers that would keep their totals.
template <class K, PairPath path>
__device__ __forceinline__ bool add_up(const ForceJob& job, const PairLaunch& launch,
                                       const ThreadPlace& place, std::uint32_t steps_done, Vec3d& force) {
  constexpr bool measure = path == PairPath::general;
  const auto [lane, slot, exists, is_first] = place;
  const PositionType position = load_position(job.particles.positions, slot);
  ListReader reader(launch, slot, lane, exists);
  const Metric metric = job.particles.geometry->to_length;
  if (stop_if_stale(job, launch, is_first, steps_done)) return false;

  PairTotals::Scales scales(launch);
  PairTotals totals;
  bool has_totals = false;
  if constexpr (is_int32(path)) {
    constexpr bool one_type = path == PairPath::int32_one_type;
    Int32Totals int32 = one_type || launch.is_simple()
                            ? int32_totals<K, one_type, true>(job, launch, metric, slot, position, reader)
                            : int32_totals<K, false, false>(job, launch, metric, slot, position, reader);
    combine_lanes(int32, launch.lanes_log2);
    totals = int32.as_int64();
    if (__all_sync(~0U, int32.is_final(launch))) {
      add_checksums(job, place.is_owner() ? totals.checksum() : 0);
      force = int32.force(launch.force_scale);
      return true;
    }
    has_totals = __all_sync(~0U, launch.fits_32_bits(int32.magnitude));
  }
  for (bool is_first_pass = true;; is_first_pass = has_totals = false) {
    if (!has_totals) {
      if (is_int32(path) || !is_first_pass) reader = ListReader(launch, slot, lane, exists);
      totals = int64_totals<K, path>(job, launch, slot, scales, reader);
      combine_lanes<K, measure>(totals, launch.lanes_log2);
    }
    if (is_first_pass) add_checksums(job, place.is_owner() ? totals.checksum() : 0);
    if (!__any_sync(~0U, scales.refine<VectorKernel<K>, measure>(launch, totals))) break;
  }
  if (place.is_owner()) force = finish_totals<K, measure>(job, launch, slot, totals, scales);
  return true;
}

template <class K, PairPath path>
__global__ void __launch_bounds__(pair_block, resident_blocks<K>(path))
    pair_kernel(const __grid_constant__ ForceJob job, const __grid_constant__ PairLaunch launch) {
  const ThreadPlace place(job, launch, blockIdx.x);
  Vec3d force;
  if (add_up<K, path>(job, launch, place, 0, force) && place.is_owner()) job.add_force(place.slot, force);
}

inline std::uint64_t threads_for(const ForceJob& job, const PairLaunch& pairs) {
  return std::uint64_t{job.particles.count} << pairs.lanes_log2;
}

template <class K, PairPath path>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& pairs) {
  launch(device, K::name, pair_kernel<K, path>, threads_for(job, pairs), pair_block, job, pairs);
}

}  // namespace perdure::engine::gpu
