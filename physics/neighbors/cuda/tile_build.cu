// A warp lists the neighbours of one tile. Each of its threads tests a candidate against the whole tile.

#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/cuda/warp.cuh"
#include "physics/neighbors/tile_list.hpp"

namespace perdure::engine {
namespace {

constexpr std::uint32_t tile_size = TileList::size;

// The entries of a tile's excluded and marked partners, hashed by their slots.
class Exclusions {
 public:
  __device__ void clear(std::uint32_t lane) {
    for (std::uint32_t place = lane; place < room; place += 32) entries_[place] = 0;
  }

  __device__ void add(std::uint32_t slot, std::uint32_t member) {
    const std::uint32_t entry = TileList::entry_of(slot, 1U << member);
    for (std::uint32_t place = first_place(slot);; place = (place + 1) % room) {
      const std::uint32_t there = atomicCAS(&entries_[place], 0, entry);
      if (there != 0 && TileList::slot_in(there) != slot) continue;
      atomicOr(&entries_[place], entry);
      return;
    }
  }

  // Its lowest bits are those of the members that exclude the slot.
  __device__ std::uint32_t find(std::uint32_t slot) const {
    for (std::uint32_t place = first_place(slot);; place = (place + 1) % room) {
      const std::uint32_t there = entries_[place];
      if (there == 0 || TileList::slot_in(there) == slot) return there;
    }
  }

 private:
  static constexpr std::uint32_t room_log2 = 9, room = 1U << room_log2;
  static_assert(tile_size * TileList::excluded_max < room);

  __device__ static std::uint32_t first_place(std::uint32_t slot) {
    return slot * 0x9E3779B1U >> (32 - room_log2);
  }

  std::uint32_t entries_[room];
};

struct WarpMemory {
  static constexpr std::uint32_t queue_room = 256;

  Exclusions exclusions;
  std::uint32_t queue[queue_room];  // of candidates
};

class TileBuilder {
 public:
  __device__ TileBuilder(const BuildJob& job, WarpMemory& memory, std::uint32_t tile)
      : job_(job),
        list_{job.list},
        memory_(memory),
        metric_(job.particles.geometry->to_length),
        lane_(threadIdx.x % 32),
        tile_(tile),
        members_(min(tile_size, job.particles.count - tile * tile_size)),
        slot_(tile * tile_size + min(lane_ % tile_size, members_ - 1)),
        position_(job.particles.positions[slot_]),
        radius_(job.radius_for(job.cutoffs.of[0][0])),
        reach_(job.particles.geometry->reach(radius_)),
        bounds_(bounds()),
        cluster_(bounds_, metric_, radius_, reach_) {}

  __device__ __forceinline__ void run(const BondedPartners& bonded) {
    if (lane_ < members_) job_.particles.positions_at_build[slot_] = position_;
    find_exclusions(bonded);
    const Cluster::Member own = cluster_.member_at(metric_.separation(position_, cluster_.centre));
#pragma unroll
    for (int k = 0; k < tile_size; ++k) tile_members_[k] = gpu::value_of_thread(own, k);
    const float near_radius = job_.cutoffs.of[0][0] + 0.2f * job_.skin;
    near_below_ = near_radius * near_radius - cluster_.radius2;

    const Cells cells = job_.cells.of(0);
    const Candidates candidates = cells.near(bounds_, reach_);
    for (std::uint32_t first = 0; first < candidates.size(); first += 32)
      search(first + lane_ < candidates.size() ? unless_left_to_others(candidates[first + lane_])
                                               : SlotRange{});
    test_queued(1);

    if (lane_ != 0) return;
#pragma unroll
    for (std::uint32_t part = 0; part < TileList::parts; ++part)
      list_.count(tile_, part) = min(found_[part], list_.room());
    job_.report_peak(slot_, TileList::capacity_for(max(found_[0], found_[1])));
  }

 private:
  static constexpr std::uint32_t loads_ahead = 4;

  // Round the nearest images, so that a tile at the end of one column and the start of the next is small too.
  __device__ __forceinline__ Bounds bounds() const {
    Bounds all;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint32_t opposite = __shfl_sync(~0U, position_[axis], 0) + (1U << 31);
      all.low[axis] = opposite + gpu::warp_min(position_[axis] - opposite);
      all.high[axis] = opposite + gpu::warp_max(position_[axis] - opposite);
    }
    return all;
  }

  __device__ __forceinline__ void find_exclusions(const BondedPartners& bonded) {
    memory_.exclusions.clear(lane_);
    __syncwarp();
    if (bonded.starts != nullptr && lane_ % tile_size < members_) {
      const std::uint32_t id_index = job_.particles.tags[slot_].id_index, end = bonded.starts[id_index + 1];
      for (std::uint32_t next = bonded.starts[id_index] + lane_ / tile_size; next < end;
           next += 32 / tile_size) {
        const std::uint32_t partner = bonded.partners[next];
        if (bonded.rule_for(partner) != Bonded::listed)
          memory_.exclusions.add(job_.particles.slots[partner & NeighborView::slot_mask], lane_ % tile_size);
      }
    }
    __syncwarp();
  }

  // Each lane brings one range of candidates. Those near the tile's bounds are queued for the costlier test.
  __device__ __forceinline__ void search(SlotRange range) {
    const gpu::JoinedRanges ranges(range);
    for (std::uint32_t first = 0; first < ranges.size(); first += 32 * loads_ahead) {
      std::uint32_t others[loads_ahead];
      PositionType positions[loads_ahead];
#pragma unroll
      for (std::uint32_t k = 0; k < loads_ahead; ++k) {
        const std::uint32_t index = first + 32 * k + lane_, other = ranges[index];
        others[k] = index < ranges.size() ? other : ~0U;
        positions[k] = job_.particles.positions[index < ranges.size() ? other : slot_];
      }
#pragma unroll
      for (std::uint32_t k = 0; k < loads_ahead; ++k) {
        const bool keeps =
            others[k] != ~0U &&
            (!cluster_.is_compact || cluster_.may_reach(metric_.separation(positions[k], cluster_.centre)));
        const std::uint32_t place = gpu::place_among(keeps, queued_);
        if (keeps) memory_.queue[place % WarpMemory::queue_room] = others[k];
      }
      test_queued(32);
    }
  }

  // While at least so many wait.
  __device__ __forceinline__ void test_queued(std::uint32_t least) {
    __syncwarp();
#pragma unroll 1
    for (; tested_ + least <= queued_; tested_ += 32) {
      const bool exists = tested_ + lane_ < queued_;
      const std::uint32_t other = exists ? memory_.queue[(tested_ + lane_) % WarpMemory::queue_room] : slot_;
      const float excess = least_excess(job_.particles.positions[other]);
      const std::uint32_t members = exists && excess < 0 ? computed_here(other) & ((1U << members_) - 1) &
                                                               ~memory_.exclusions.find(other)
                                                         : 0;
      append<TileList::near>(other, excess < near_below_ ? members : 0);
      append<TileList::far>(other, excess < near_below_ ? 0 : members);
    }
    __syncwarp();
  }

  // Of the squared distance over that of the radius.
  __device__ __forceinline__ float least_excess(const PositionType& other) const {
    float least = INFINITY;
    if (cluster_.is_compact) {
      const Vec3 place = metric_.separation(other, cluster_.centre);
      const float norm2 = dot(place, place);
#pragma unroll
      for (const Cluster::Member& member : tile_members_)
        least = fminf(least, member.excess(place.x, place.y, place.z, norm2));
      return least;
    }
#pragma unroll 1
    for (std::uint32_t k = 0; k < members_; ++k) {
      const Vec3 apart = metric_.separation(job_.particles.positions[tile_ * tile_size + k], other);
      least = fminf(least, dot(apart, apart) - cluster_.radius2);
    }
    return least;
  }

  // The members whose pair with that slot is this tile's to compute: the half of the tiles that follow it.
  __device__ __forceinline__ std::uint32_t computed_here(std::uint32_t other) const {
    const std::uint32_t tiles = TileList::count_for(job_.particles.count), its_tile = other / tile_size;
    if (its_tile == tile_) return (1U << other % tile_size) - 1;
    const bool is_later = its_tile > tile_;
    const std::uint32_t apart = is_later ? its_tile - tile_ : tile_ - its_tile;
    return (2 * apart <= tiles) == is_later ? ~0U : 0;
  }

  __device__ __forceinline__ SlotRange unless_left_to_others(SlotRange range) const {
    const bool holds_tile = range.begin < (tile_ + 1) * tile_size && range.end > tile_ * tile_size;
    const bool is_long = 4 * (range.end - range.begin) > job_.particles.count;
    return holds_tile || is_long || computed_here(range.begin) != 0 || computed_here(range.end - 1) != 0
               ? range
               : SlotRange{};
  }

  template <TileList::Part part>
  __device__ __forceinline__ void append(std::uint32_t other, std::uint32_t members) {
    const std::uint32_t place = gpu::place_among(members != 0, found_[part]);
    if (members != 0 && place < list_.room())
      list_.entries(tile_, part)[place] = TileList::entry_of(other, members);
  }

  const BuildJob& job_;
  const TileList list_;
  WarpMemory& memory_;
  const Metric metric_;
  const std::uint32_t lane_, tile_, members_, slot_;
  const PositionType position_;
  const float radius_;
  const Vector3<std::uint32_t> reach_;
  const Bounds bounds_;
  const Cluster cluster_;
  Cluster::Member tile_members_[tile_size];
  float near_below_ = 0;
  std::uint32_t queued_ = 0, tested_ = 0, found_[TileList::parts]{};
};

struct BuildTiles {
  static constexpr int block = 128, resident_blocks = 6;

  BuildJob job;
  BondedPartners bonded;

  __device__ __forceinline__ void operator()() const {
    __shared__ WarpMemory memory[block / 32];
    const std::uint32_t tile = blockIdx.x * (block / 32) + threadIdx.x / 32;
    if (tile < TileList::count_for(job.particles.count))
      TileBuilder(job, memory[threadIdx.x / 32], tile).run(bonded);
  }
};

}  // namespace

void build_tiles(Device& device, const BuildJob& job, const BondedPartners& bonded) {
  launch(device, "build tiles", std::uint64_t{32} * TileList::count_for(job.particles.count),
         BuildTiles{job, bonded});
}

}  // namespace perdure::engine
