#pragma once

#include "physics/loops/cuda/pair_loop.cuh"
#include "physics/loops/cuda/tile_pass.cuh"
#include "runtime/device/for_each.hpp"

// The pair loop over a list of tiles: a first pass, and a launch that turns its totals into forces.
namespace perdure::engine::gpu {

// For a particle that has a whole warp, which searches the cells for its neighbours.
template <class K, Measure measure>
class TileTotals {
 public:
  __device__ __forceinline__ static PairTotals of(const ForceJob& job, const PairLaunch& launch,
                                                  const ThreadPlace& place,
                                                  const PairTotals::Scales& scales) {
    if (!place.exists) return {};
    __shared__ std::uint32_t queues[pair_block / 32][queue_room];
    std::uint32_t* const queue = queues[threadIdx.x / 32];
    const Geometry& geometry = *job.particles.geometry;
    const Metric metric = geometry.to_length;
    const PositionType position = job.particles.positions[place.slot];
    const Partners partners(job, launch.tiles.bonded, place);
    // The cells hold the particles where they were at the build, up to half a skin from where they are.
    const float radius = launch.longest_cutoff + 4 * geometry.position_step;
    const Candidates candidates = launch.tiles.cells.near(
        Bounds::of(position),
        geometry.reach(radius + math::sqrt(math::max(geometry.max_displacement2, 0.f))));

    PairTotals totals;
    PairTotals::Magnitudes magnitudes(launch.magnitude_start);
    std::uint32_t queued = 0, added = 0;
    for (std::uint32_t range = 0; range < candidates.size(); range += 32) {
      const JoinedRanges ranges(range + place.lane() < candidates.size() ? candidates[range + place.lane()]
                                                                         : SlotRange{});
      for (std::uint32_t first = 0; first == 0 || first < ranges.size(); first += 32 * loads_ahead) {
        std::uint32_t others[loads_ahead];
        PositionType positions[loads_ahead];
#pragma unroll
        for (std::uint32_t k = 0; k < loads_ahead; ++k) {
          const std::uint32_t index = first + 32 * k + place.lane(), other = ranges[index];
          positions[k] = job.particles.positions[others[k] = index < ranges.size() ? other : place.slot];
        }
#pragma unroll
        for (std::uint32_t k = 0; k < loads_ahead; ++k) {
          const Vec3 apart = metric.separation(position, positions[k]);
          const bool is_near = others[k] != place.slot && dot(apart, apart) < 1.00001f * radius * radius;
          if (const std::uint32_t at = place_among(is_near, queued); is_near)
            queue[at % queue_room] = others[k];
        }
        __syncwarp();
        const bool is_last = range + 32 >= candidates.size() && first + 32 * loads_ahead >= ranges.size();
#pragma unroll 1
        for (; added + (is_last ? 1 : 32) <= queued; added += 32) {
          const std::uint32_t other =
              added + place.lane() < queued ? queue[(added + place.lane()) % queue_room] : place.slot;
          add_pair<K, measure>(job, launch, metric, place.slot, position, partners.list_entry(other), scales,
                               magnitudes, totals);
        }
        __syncwarp();
      }
    }
    totals.magnitude = magnitudes.total();
    return totals;
  }

 private:
  static constexpr std::uint32_t loads_ahead = 4, queue_room = 256;

  // The particle's bonded partners, spread over the warp.
  class Partners {
   public:
    __device__ __forceinline__ Partners(const ForceJob& job, const BondedPartners& bonded,
                                        const ThreadPlace& place)
        : bonded_(bonded), own_slot_(place.slot) {
      static_assert(TileList::excluded_max <= 64);
      if (bonded.starts == nullptr) return;
      const std::uint32_t id_index = job.particles.tags[place.slot].id_index, first = bonded.starts[id_index];
      count_ = bonded.starts[id_index + 1] - first;
      const auto entry_at = [&](std::uint32_t k) {
        return k < count_ ? bonded.list_entry(job.particles.slots, first + k) : 0;
      };
      early_ = entry_at(place.lane()), late_ = entry_at(32 + place.lane());
    }

    // What a row would hold for that slot.
    __device__ __forceinline__ std::uint32_t list_entry(std::uint32_t slot) const {
      std::uint32_t found = ~0U;
      for (std::uint32_t k = 0; k < count_; ++k) {
        const std::uint32_t partner = __shfl_sync(~0U, k < 32 ? early_ : late_, k);
        if ((partner & NeighborView::slot_mask) == slot) found = partner;
      }
      const Bonded rule = found == ~0U ? Bonded::listed : bonded_.rule_for(found);
      return rule == Bonded::listed ? slot : rule == Bonded::marked ? found : own_slot_;
    }

   private:
    const BondedPartners& bonded_;
    std::uint32_t own_slot_, count_ = 0, early_ = 0, late_ = 0;
  };
};

__device__ __forceinline__ void add_tile_force(const ForceJob& job, const PairLaunch& launch,
                                               std::uint32_t slot, Vec3d force) {
  force = job.total_force(slot, force);
  job.particles.forces[slot] =
      launch.tiles.later_forces != nullptr ? force + launch.tiles.later_forces[slot] : force;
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
  static constexpr int block = pair_block, resident_blocks = 6;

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
void sum_tiles(Device& device, const ForceJob& job, const PairLaunch& pairs) {
  const std::uint64_t warps = std::uint64_t{TileList::count_for(job.particles.count)}
                              << SumTiles<K, true>::sharers_log2(pairs);
  const OnBranch branch(device, Branch::background);
  pairs.is_simple() ? launch(device, K::name, 32 * warps, SumTiles<K, true>{job, pairs})
                    : launch(device, K::name, 32 * warps, SumTiles<K, false>{job, pairs});
}

template <class K>
void tile_loop(Device& device, const ForceJob& job, PairLaunch pairs) {
  const bool measures = job.energy != nullptr || measures_everything(job, pairs);
  if (pairs.tiles.is_first_pass) {
    if (measures) return;
    sum_tiles<K>(device, job, pairs);
    if (!pairs.weighted) return;
    return launch(device, "marked pairs", job.particles.count,
                  Each<SumMarkedPairs<K>>{job.particles.count, {job, pairs}});
  }
  const OnBranch branch(device, Branch::joined);
  if (!measures) return launch(device, "finish tiles", job.particles.count, FinishTiles<K>{job, pairs});
  pairs.lanes_log2 = 5;
  launch(device, "measure tiles", threads_for(job.particles.count, pairs), MeasureTiles<K>{job, pairs});
}

}  // namespace perdure::engine::gpu
