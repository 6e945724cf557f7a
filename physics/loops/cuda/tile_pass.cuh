#pragma once

#include "physics/loops/cuda/int32_pass.cuh"
#include "physics/neighbors/cuda/warp.cuh"
#include "physics/neighbors/tile_list.hpp"

// The first pass over a list of tiles. It computes each pair once, and adds the rounded force to both
// particles.
namespace perdure::engine::gpu {

// A particle's Int32Totals, as two words that take one atomic addition each. The upper half of a word also
// gets the sign of its lower half.
struct alignas(16) PackedTotals {
  std::int64_t xy, z_and_magnitude;

  __device__ static PackedTotals of(std::uint32_t x, std::uint32_t y, std::uint32_t z,
                                    std::uint32_t magnitude) {
    const auto word = [](std::uint32_t low, std::uint32_t high) {
      return wrapping_add(static_cast<std::int32_t>(low),
                          static_cast<std::int64_t>(std::uint64_t{high} << 32));
    };
    return {word(x, y), word(z, magnitude)};
  }

  __device__ Int32Totals unpacked(Real magnitude_start) const {
    const auto high = [](std::int64_t word) {
      return static_cast<std::uint32_t>((static_cast<std::uint64_t>(word) + (1U << 31)) >> 32);
    };
    return {static_cast<std::uint32_t>(xy), high(xy), static_cast<std::uint32_t>(z_and_magnitude),
            PairTotals::Magnitudes::of_last_bits(min(high(z_and_magnitude), 1U << 30), magnitude_start)};
  }
};

// Each thread of a warp takes a neighbour, and goes through the tile's particles.
template <class K, bool is_simple>
class TilePass {
 public:
  struct alignas(16) Member {
    PositionType position;
    Properties properties;
  };

  __device__ __forceinline__ TilePass(const ForceJob& job, const PairLaunch& launch, const Member* members)
      : job_(job),
        launch_(launch),
        metric_(job.particles.geometry->to_length),
        members_(members),
        entries_(&job.entry<K>(0)),
        first_entry_(*entries_) {
#pragma unroll
    for (Sums& sums : own_) sums.magnitude = launch.magnitude_start;
  }

  // The warp takes one in `sharers` of the tile's rounds of 32 neighbours.
  __device__ __forceinline__ void run(std::uint32_t tile, std::uint32_t sharer, std::uint32_t sharers) {
    const TileList list{launch_.list};
    const std::uint32_t near = list.count(tile, TileList::near), end = near + list.count(tile, TileList::far);
    const std::uint32_t* const entries = list.entries(tile, TileList::near);
    const std::uint32_t lane = threadIdx.x % 32, stride = 32 * sharers, gap = list.room() - near;
    const auto listed = [&](std::uint32_t k) { return k < end ? entries[k < near ? k : k + gap] : 0; };

    std::uint32_t first = 32 * sharer, entry = listed(first + lane), next = listed(first + stride + lane);
    Neighbor neighbor = read(entry);
    const auto take_round = [&]<bool is_near>() {
      const Neighbor now = neighbor;
      neighbor = read(next);
      first += stride;
      next = listed(first + stride + lane);
      add_round<is_near>(now);
    };
#pragma unroll 1
    while (first < near && !launch_.tiles.is_short_ranged) take_round.template operator()<true>();
#pragma unroll 1
    while (first < end) take_round.template operator()<false>();
    store_own(tile);
  }

 private:
  struct Neighbor {
    std::uint32_t entry;
    PositionType position;
    Properties properties;
  };
  struct Sums {
    std::uint32_t x = 0, y = 0, z = 0;
    Real magnitude;  // see PairTotals::Magnitudes
  };

  __device__ __forceinline__ Neighbor read(std::uint32_t entry) const {
    const std::uint32_t slot = TileList::slot_in(entry);
    const PositionType position = load_position(job_.particles.positions, slot);
    return {entry, position, Properties::of(job_.particles, slot, position.type)};
  }

  // In 32 bits, which saves several instructions a pair.
  __device__ __forceinline__ const Entry<K>& entry_at(std::uint32_t index) const {
    const std::uint32_t offset = index * static_cast<std::uint32_t>(sizeof(Entry<K>));
    return *static_cast<const Entry<K>*>(
        __builtin_assume_aligned(reinterpret_cast<const std::byte*>(entries_) + offset, 16));
  }

  // Most of a near round's pairs are within the cutoff, so it has no branches, and its pairs can overlap.
  template <bool is_near>
  __device__ __forceinline__ void add_round(const Neighbor& other) {
    const std::uint32_t row = other.position.type * launch_.types;
    const Real longest2 = launch_.longest_cutoff * launch_.longest_cutoff;
    Sums sums{.magnitude = launch_.magnitude_start};
    asm volatile("" ::: "memory");  // the members are read again, which leaves the registers to the sums
#pragma unroll
    for (int k = 0; k < TileList::size; ++k) {
      const PositionType position = members_[k].position;
      const Vec3 separation = metric_.separation<!is_simple>(position, other.position);
      const Real r2 = dot(separation, separation);
      const bool may_count = r2 < longest2 && (other.entry & 1U << k) != 0;
      if (!is_near && !__any_sync(~0U, may_count)) continue;
      const auto& entry = with_shared_parts(entry_at(row + position.type), first_entry_);
      PairTerm term = central_term(job_, entry, members_[k].properties, other.properties, separation, r2, 1,
                                   is_simple || EwaldKernel<K> ? Shift::none : launch_.shift);
      if (!is_simple && !EwaldKernel<K> && launch_.switching.is_on())
        term = launch_.switching.applied_to(term, r2);
      const bool counts = may_count && (EwaldKernel<K> || r2 < entry.cut.cutoff2);
      const Real scaled = counts ? launch_.force_scale * term.force_over_r : 0;
      const Vector3<std::uint32_t> force =
          Vector3<std::int32_t>{round32(scaled * separation.x), round32(scaled * separation.y),
                                round32(scaled * separation.z)}
              .as<std::uint32_t>();
      own_[k] = {own_[k].x + force.x, own_[k].y + force.y, own_[k].z + force.z,
                 __fadd_ru(own_[k].magnitude, math::abs(scaled))};
      sums = {sums.x - force.x, sums.y - force.y, sums.z - force.z,
              __fadd_ru(sums.magnitude, math::abs(scaled))};
    }
    store(TileList::slot_in(other.entry), sums.x, sums.y, sums.z, last_bits(sums.magnitude));
  }

  // One that does not fit counts as the start, as on the CPU.
  __device__ __forceinline__ std::uint32_t last_bits(Real magnitude) const {
    return min(__float_as_uint(magnitude) - __float_as_uint(launch_.magnitude_start), 1U << 23);
  }

  __device__ __forceinline__ void store_own(std::uint32_t tile) const {
    std::uint32_t x = 0, y = 0, z = 0, magnitude = 0;
#pragma unroll
    for (int k = 0; k < TileList::size; ++k) {
      const std::uint32_t sums[]{warp_sum(own_[k].x), warp_sum(own_[k].y), warp_sum(own_[k].z),
                                 warp_sum(last_bits(own_[k].magnitude))};
      if (threadIdx.x % 32 == k) x = sums[0], y = sums[1], z = sums[2], magnitude = min(sums[3], 1U << 23);
    }
    store(tile * TileList::size + threadIdx.x % 32, x, y, z, magnitude);
  }

  // Two threads add a particle's two words at once, so that memory sees one request for both.
  __device__ __forceinline__ void store(std::uint32_t slot, std::uint32_t x, std::uint32_t y, std::uint32_t z,
                                        std::uint32_t magnitude) const {
    const PackedTotals packed = PackedTotals::of(x, y, z, magnitude);
    const bool is_odd = threadIdx.x % 2 == 1;
    const std::uint32_t own_slot = magnitude != 0 ? slot : ~0U,
                        partners_slot = __shfl_xor_sync(~0U, own_slot, 1);
    const std::int64_t partners = __shfl_xor_sync(~0U, is_odd ? packed.xy : packed.z_and_magnitude, 1);
    const auto add = [&](std::uint32_t to, std::int64_t word) {
      if (to != ~0U) atomic_add(launch_.tiles.totals + (2 * to + (is_odd ? 1 : 0)), word);
    };
    add(is_odd ? partners_slot : own_slot, is_odd ? partners : packed.xy);
    add(is_odd ? own_slot : partners_slot, is_odd ? packed.z_and_magnitude : partners);
  }

  const ForceJob& job_;
  const PairLaunch& launch_;
  const Metric metric_;
  const Member* const members_;
  const Entry<K>* const entries_;
  const Entry<K> first_entry_;
  Sums own_[TileList::size];
};

template <class K, bool is_simple>
struct SumTiles {
  static constexpr int block = 64, resident_blocks = 12;

  ForceJob queued;
  PairLaunch launch;

  // The tuner's threads for a particle, of which a warp has four.
  HD static int sharers_log2(const PairLaunch& launch) { return math::max(launch.lanes_log2 - 2, 0); }

  __device__ __forceinline__ void operator()() const {
    __shared__ typename TilePass<K, is_simple>::Member all[block / 32][TileList::size];
    const std::uint32_t warp = blockIdx.x * (block / 32) + threadIdx.x / 32,
                        tile = warp >> sharers_log2(launch);
    ForceJob job = queued;
    if (tile >= TileList::count_for(job.particles.count) || !job.begin()) return;
    auto* const members = all[threadIdx.x / 32];
    if (const std::uint32_t lane = threadIdx.x % 32; lane < TileList::size) {
      const std::uint32_t slot = min(tile * TileList::size + lane, job.particles.count - 1);
      const PositionType position = job.particles.positions[slot];
      members[lane] = {position, Properties::of(job.particles, slot, position.type)};
    }
    __syncwarp();
    const std::uint32_t sharers = 1U << sharers_log2(launch);
    TilePass<K, is_simple>(job, launch, members).run(tile, warp & (sharers - 1), sharers);
  }
};

// The pairs that have a weight stand in no tile's list. Each particle adds up its own.
template <class K>
struct SumMarkedPairs {
  ForceJob job;
  PairLaunch launch;

  __device__ bool begin() { return job.begin(); }

  __device__ __forceinline__ void operator()(std::uint32_t id_index) const {
    const BondedPartners& bonded = launch.tiles.bonded;
    const std::uint32_t slot = job.particles.slots[id_index];
    const PositionType position = job.particles.positions[slot];
    PairTotals totals;
    PairTotals::Magnitudes magnitudes(launch.magnitude_start);
    for (std::uint32_t next = bonded.starts[id_index]; next < bonded.starts[id_index + 1]; ++next) {
      if (bonded.rule_for(bonded.partners[next]) != Bonded::marked) continue;
      add_pair<K, Measure::nothing>(job, launch, job.particles.geometry->to_length, slot, position,
                                    bonded.list_entry(job.particles.slots, next), PairTotals::Scales(launch),
                                    magnitudes, totals);
    }
    if (magnitudes.total() == 0) return;
    const auto low = [&](int axis) { return static_cast<std::uint32_t>(totals.force.quanta[axis]); };
    const PackedTotals packed =
        PackedTotals::of(low(0), low(1), low(2),
                         PairTotals::Magnitudes::in_last_bits(magnitudes.total(), launch.magnitude_start));
    atomic_add(launch.tiles.totals + 2 * slot, packed.xy);
    atomic_add(launch.tiles.totals + 2 * slot + 1, packed.z_and_magnitude);
  }
};

}  // namespace perdure::engine::gpu
