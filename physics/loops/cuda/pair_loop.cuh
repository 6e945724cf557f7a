#pragma once

#include <array>

#include "physics/loops/cuda/int32_pass.cuh"
#include "physics/loops/fused_step.hpp"
#include "physics/neighbors/cuda/warp.cuh"

// The pair loop on the GPU.
namespace perdure::engine::gpu {

// A thread's share of its particle's row.
template <class K, Measure measure>
struct RowTotals {
  __device__ __forceinline__ static PairTotals of(const ForceJob& job, const PairLaunch& launch,
                                                  const ThreadPlace& place,
                                                  const PairTotals::Scales& scales) {
    const Metric metric = job.particles.geometry->to_length;
    const PositionType position = job.particles.positions[place.slot];
    PairTotals totals;
    PairTotals::Magnitudes magnitudes(launch.magnitude_start);
    for (ListReader reader(launch, place); !reader.is_empty();) {
      uint4 others = reader.front();
      reader.pop();
#pragma unroll 1
      for (int k = 0; k < 4; ++k, others = {others.y, others.z, others.w, 0}) {
        add_pair<K, measure>(job, launch, metric, place.slot, position, others.x, scales, magnitudes, totals);
      }
    }
    totals.magnitude = magnitudes.total();
    return totals;
  }
};

template <int parts, class Partners>
__device__ __forceinline__ void add_partners(PairTotals::Sum<parts>& sum, const Partners& partners) {
#pragma unroll
  for (std::int64_t& part : sum.quanta) part = wrapping_add(part, partners(part));
  sum.largest_bits = math::max(sum.largest_bits, partners(sum.largest_bits));
}

// These leave the total over a particle's threads in each of them.
template <Measure measure>
__device__ __forceinline__ void add_lanes(Int32Totals& totals, const ThreadPlace& place) {
  place.combine_lanes([&](const auto& partners) {
    totals.x += partners(totals.x), totals.y += partners(totals.y), totals.z += partners(totals.z);
    totals.magnitude += partners(totals.magnitude);
    if constexpr (measure != Measure::nothing)
      add_partners(totals.virial, partners), add_partners(totals.energy, partners);
  });
}

template <bool has_torque, Measure measure>
__device__ __forceinline__ void add_lanes(PairTotals& totals, const ThreadPlace& place) {
  place.combine_lanes([&](const auto& partners) {
    add_partners(totals.force, partners);
    totals.magnitude += partners(totals.magnitude);
    if constexpr (has_torque) add_partners(totals.torque, partners);
    if constexpr (measure != Measure::nothing)
      add_partners(totals.virial, partners), add_partners(totals.energy, partners);
    if constexpr (measure == Measure::everything) {
      add_partners(totals.shear, partners);
      totals.pairs += partners(totals.pairs);
      totals.nearest2 = math::min(totals.nearest2, partners(totals.nearest2));
    }
  });
}

__device__ __forceinline__ void add_checksums(const ForceJob& job, std::uint32_t checksum) {
  checksum = warp_sum(checksum);
  if (threadIdx.x % 32 == 0)
    atomic_add(&job.report.status->force_checksums[blockIdx.x % Status::checksum_copies].value, checksum);
}

// The particle's force, in its owner. `totals` are those of the first pass, if `has_totals`. A pass that one
// particle needs is made by the whole warp, which changes nothing for the others.
template <class K, Measure measure, template <class, Measure> class Totals = RowTotals>
__device__ __forceinline__ Vec3d int64_force(const ForceJob& job, const PairLaunch& launch,
                                             const ThreadPlace& place, PairTotals totals, bool has_totals) {
  PairTotals::Scales scales(launch);
  for (bool is_first_pass = true;; is_first_pass = has_totals = false) {
    if (!has_totals) {
      totals = Totals<K, measure>::of(job, launch, place, scales);
      add_lanes<VectorKernel<K>, measure>(totals, place);
    }
    if (Reciprocal<K> && is_first_pass) add_checksums(job, place.is_owner() ? totals.checksum() : 0);
    if (!__any_sync(~0U, scales.refine<VectorKernel<K>, measure>(launch, totals))) break;
  }
  return place.is_owner() ? finish_totals<VectorKernel<K>, measure>(job, launch, place.slot, totals, scales)
                          : Vec3d{};
}

// The same for the particles whose first pass was not final, given by the mask of their `owners`. They are
// usually few, so the warp's threads are shared out among them anew.
template <class K, Measure measure>
__device__ __forceinline__ Vec3d refined_force(const ForceJob& job, const PairLaunch& launch, unsigned owners,
                                               std::uint32_t slot, const Int32Totals& first_pass) {
  const std::uint32_t particles = __popc(owners);
  ThreadPlace place{.lanes_log2 = __clz(particles - 1) - 27};
  place.exists = place.index_in_warp() < particles;
  const std::uint32_t owner = __fns(owners, 0, place.exists ? place.index_in_warp() + 1 : 1);
  place.slot = value_of_thread(slot, owner);
  const Int32Totals totals = value_of_thread(first_pass, owner);
  const Vec3d force = int64_force<K, measure>(job, launch, place, totals.as_int64(),
                                              __all_sync(~0U, totals.is_exact<measure>(launch)));
  return value_of_thread(force, __popc(owners & ((1U << threadIdx.x % 32) - 1)));
}

template <class K, bool one_entry, Measure measure>
struct PairLoop {
  static constexpr bool tries_32_bits = !VectorKernel<K> && measure != Measure::everything;
  static constexpr bool can_fuse = DistanceKernel<K> && tries_32_bits;
  // The latter sets how many registers a thread gets. The 32-bit loops wait on memory, so they want many
  // threads.
  static constexpr int block = pair_block;
  static constexpr int resident_blocks =
      !tries_32_bits ? (DistanceKernel<K> || measure == Measure::nothing ? 5 : 4)
                     : (DistanceKernel<K> ? 8 : 7) - (measure == Measure::pressure ? 2 : 0);

  ForceJob queued;
  FusedStep fused;
  PairLaunch launch;

  __device__ bool starts_early() const {
    return queued.follows_a_force() && !VectorKernel<K> && !launch.follows_own_pass;
  }

  __device__ __forceinline__ void operator()() const {
    const auto place = ThreadPlace::of(queued.particles.count, launch);
    if (launch.borders != nullptr &&
        launch.borders[__shfl_sync(~0U, place.slot, 0) / NeighborView::group] != launch.takes_border)
      return;
    Vec3d force;
    if (!add_up(place, force) || !place.is_owner()) return;
    if (starts_early()) await_earlier_launches();
    if constexpr (can_fuse) {
      FusedStep now = fused;
      if (now.work != FusedStep::Work::none) now.begin();
      now.finish(queued, place.slot, force);
    } else {
      queued.add_force(place.slot, force);
    }
  }

  // False if the step is not due.
  __device__ __forceinline__ bool add_up(const ThreadPlace& place, Vec3d& force) const {
    ForceJob job = queued;
    if constexpr (!tries_32_bits) {
      if (!job.begin()) return false;
      force = int64_force<K, measure>(job, launch, place, {}, false);
    } else {
      // These loads are under way while the step is read.
      const PositionType position = load_position_now(queued.particles.positions, place.slot);
      const ListReader reader(launch, place);
      const Metric metric = queued.particles.geometry->to_length;
      if (!job.begin()) return false;

      Int32Totals totals =
          Int32Pass<K, one_entry, measure>(job, launch, metric, place.slot, position).run(reader);
      add_lanes<measure>(totals, place);
      const bool is_final = totals.is_final<measure>(launch);
      if constexpr (Reciprocal<K>)
        add_checksums(job, place.is_owner() && is_final ? totals.as_int64().checksum() : 0);
      if (measure == Measure::pressure && place.is_owner() && is_final) {
        add_half(job.virial, totals.virial, launch.energy_scale);
        add_half(job.energy, totals.energy, launch.energy_scale);
      }
      if (const unsigned owners = __ballot_sync(~0U, place.is_owner() && !is_final); owners != 0) {
        job = queued;  // reading the step again saves the pass above the registers that would keep it
        job.begin();
        force = refined_force<K, measure>(job, launch, owners, place.slot, totals);
      }
      if (is_final) force = totals.force(launch.force_scale);
    }
    return true;
  }
};

template <class K, bool one_entry, Measure measure>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& pairs, const FusedStep& fused) {
  launch(device, K::name, threads_for(job.particles.count, pairs),
         PairLoop<K, one_entry, measure>{job, fused, pairs});
}

}  // namespace perdure::engine::gpu
