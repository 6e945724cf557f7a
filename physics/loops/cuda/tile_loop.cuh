#pragma once

#include "physics/loops/cuda/pair_loop.cuh"
#include "physics/loops/cuda/tile_pass.cuh"

// The pair loop over a list of tiles: a first pass, and a launch that turns its totals into forces.
namespace perdure::engine::gpu {

// For a particle that has a whole warp. It reads all parts of its tile's list.
template <class K, Measure measure>
struct TileTotals {
  __device__ __forceinline__ static PairTotals of(const ForceJob& job, const PairLaunch& launch,
                                                  const ThreadPlace& place,
                                                  const PairTotals::Scales& scales) {
    const Metric metric = job.particles.geometry->to_length;
    const PositionType position = job.particles.positions[place.slot];
    const TileList list{launch.list};
    const std::uint32_t tile = place.slot / TileList::size;
    PairTotals totals;
    PairTotals::Magnitudes magnitudes(launch.magnitude_start);
#pragma unroll 1
    for (std::uint32_t part = 0; part < TileList::parts; ++part) {
      const std::uint32_t *entries = list.entries(tile, part),
                          count = place.exists ? list.count(tile, part) : 0;
#pragma unroll 1
      for (std::uint32_t k = place.lane(); k < count; k += 32) {
        if ((entries[k] >> place.slot % TileList::size & 1) != 0)
          add_pair<K, measure>(job, launch, metric, place.slot, position, TileList::slot_in(entries[k]),
                               scales, magnitudes, totals);
      }
    }
    totals.magnitude = magnitudes.total();
    return totals;
  }
};

__device__ __forceinline__ void add_tile_force(const ForceJob& job, const PairLaunch& launch,
                                               std::uint32_t slot, Vec3d force) {
  job.particles.forces[slot] = job.total_force(slot, force) + launch.tiles.later_forces[slot];
}

// Without a first pass.
template <class K>
struct MeasureTiles {
  static constexpr int block = pair_block, resident_blocks = 4;

  ForceJob queued;
  PairLaunch launch;  // with 32 threads for a particle

  __device__ __forceinline__ void operator()() const {
    ForceJob job = queued;
    if (!job.begin()) return;
    const auto place = ThreadPlace::of(job.particles.count, launch);
    const Vec3d force = int64_force<K, Measure::everything, TileTotals>(job, launch, place, {}, false);
    if (place.is_owner()) add_tile_force(job, launch, place.slot, force);
  }
};

template <class K>
struct FinishTiles {
  static constexpr int block = pair_block, resident_blocks = 8;

  ForceJob queued;
  PairLaunch launch;

  __device__ __forceinline__ void operator()() const {
    const std::uint32_t slot = blockIdx.x * block + threadIdx.x;
    const bool exists = slot < queued.particles.count;
    auto* const packed = reinterpret_cast<PackedTotals*>(launch.tiles.totals) + slot;
    const Int32Totals totals = (exists ? *packed : PackedTotals{}).unpacked(launch.magnitude_start);
    ForceJob job = queued;
    if (!job.begin()) return;

    const bool is_final = totals.is_final<Measure::nothing>(launch);
    add_checksums(job, is_final ? totals.as_int64().checksum() : 0);
    Vec3d force = totals.force(launch.force_scale);
    for (unsigned left = __ballot_sync(~0U, !is_final); left != 0; left &= left - 1) {
      const std::uint32_t owner = __ffs(left) - 1;
      const Int32Totals first_pass = value_of_thread(totals, owner);
      const ThreadPlace place{5, value_of_thread(slot, owner), true};
      const Vec3d refined = value_of_thread(
          int64_force<K, Measure::nothing, TileTotals>(job, launch, place, first_pass.as_int64(),
                                                       first_pass.is_exact<Measure::nothing>(launch)),
          0);
      if (threadIdx.x % 32 == owner) force = refined;
    }
    if (!exists) return;
    *packed = {};
    add_tile_force(job, launch, slot, force);
  }
};

template <class K>
void tile_loop(Device& device, const ForceJob& job, PairLaunch pairs) {
  const bool measures = job.energy != nullptr || measures_everything(job, pairs);
  if (pairs.tiles.is_first_pass) {
    if (measures) return;
    const auto threads = std::uint64_t{32} * TileList::count_for(job.particles.count)
                         << SumTiles<K, true>::sharers_log2(pairs);
    pairs.tilted ? launch(device, K::name, threads, SumTiles<K, true>{job, pairs})
                 : launch(device, K::name, threads, SumTiles<K, false>{job, pairs});
  } else if (measures) {
    pairs.lanes_log2 = 5;
    launch(device, "measure tiles", threads_for(job.particles.count, pairs), MeasureTiles<K>{job, pairs});
  } else {
    launch(device, "finish tiles", job.particles.count, FinishTiles<K>{job, pairs});
  }
}

}  // namespace perdure::engine::gpu
