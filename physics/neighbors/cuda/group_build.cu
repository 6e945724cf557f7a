// A warp lists the neighbours of its 32 particles together. It gathers the candidates near their bounding
// box, tests every candidate against every particle into bit masks, and then writes all 32 lists in step.
// Where that would leave the GPU mostly idle, several warps divide the candidates of one group.
#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/cuda/warp.cuh"

namespace perdure::engine {
namespace {

constexpr unsigned all_lanes = ~0U;

template <int sharers>
struct WarpMemory {
  static constexpr std::uint32_t chunks_max = sharers == 1 ? 20 : 12;  // of 32 candidates, between two writes

  float4 ring[64];  // the candidates not yet tested
  std::uint32_t slots[(chunks_max + 1) * 32];
  std::uint32_t masks[chunks_max][32];
  std::uint32_t own_place[32];  // where each lane's particle stands among the candidates
};

template <int sharers>
struct GroupMemory {
  WarpMemory<sharers> warps[sharers];
  std::uint32_t found[32];  // by all of them
};

__device__ __forceinline__ std::uint32_t take_highest_bit(std::uint32_t& bits) {
  const std::uint32_t place = 31 - __clz(bits);
  bits ^= 1U << place;
  return place;
}

__device__ __forceinline__ Bounds bounds_of(const PositionType& position, bool is_member) {
  const auto low = [&](std::uint32_t fraction) { return gpu::warp_min(is_member ? fraction : ~0U); };
  const auto high = [&](std::uint32_t fraction) { return gpu::warp_max(is_member ? fraction : 0); };
  return {{low(position.x), low(position.y), low(position.z)},
          {high(position.x), high(position.y), high(position.z)}};
}

template <int sharers>
class WarpBuilder {
 public:
  __device__ WarpBuilder(const BuildJob& job, GroupMemory<sharers>& memory, std::uint32_t slot)
      : job_(job),
        sharer_(threadIdx.x / 32 % sharers),
        memory_(memory.warps[sharer_]),
        found_(memory.found[threadIdx.x % 32]),
        metric_(job.particles.geometry->to_listed),
        lane_(threadIdx.x % 32),
        slot_(slot),
        exists_(slot < job.particles.count),
        position_(job.particles.positions[exists_ ? slot : 0]),
        row_(job.list.row(slot)) {}

  __device__ __forceinline__ void run() {
    if (sharer_ == 0) found_ = 0;
    if (sharer_ == 0 && exists_) job_.particles.positions_at_build[slot_] = position_;
    await_sharers();
    const std::uint32_t own_class = job_.cells.classes - 1;
    const std::uint32_t column = job_.cells.of(own_class).grid.column(position_);
    // The lanes whose particles lie in one column make a cluster.
    for (unsigned waiting = __ballot_sync(all_lanes, exists_); waiting != 0;) {
      is_member_ = column == __shfl_sync(all_lanes, column, __ffs(waiting) - 1) && exists_;
      waiting &= ~__ballot_sync(all_lanes, is_member_);
      const bool may_see_ghosts = __any_sync(all_lanes, is_member_ && !job_.inner.contains(position_));
      for (std::uint32_t k = 0; k < job_.searches(may_see_ghosts); ++k) {
        if (const float cutoff = job_.cutoffs.of[own_class][job_.class_in(k)]; cutoff > 0)
          search(job_.cells_of(k), job_.radius_for(cutoff));
      }
    }
    write_lists();
    await_sharers();
    if (sharer_ != 0) return;

    const std::uint32_t found = found_, padded = NeighborView::padded(found), most = gpu::warp_max(found);
    for (std::uint32_t k = found; k < padded; ++k) store(k, slot_);
    if (exists_) job_.list.counts[slot_] = min(padded, job_.list.capacity);
    if (lane_ == 0) job_.report_peak(slot_, most);
  }

 private:
  __device__ static void await_sharers() {
    if constexpr (sharers > 1) __syncthreads();
  }

  __device__ __forceinline__ void search(const Cells& cells, float radius) {
    for (std::uint32_t first = 0;; first += 32) {
      // These are made anew for the rare later rounds, which saves registers.
      const Bounds bounds = bounds_of(position_, is_member_);
      const Vector3<std::uint32_t> reach = job_.particles.geometry->reach(radius);
      const Candidates candidates = cells.near(bounds, reach);
      const bool is_last = first + 32 >= candidates.size();
      search(Cluster(bounds, metric_, radius, reach),
             first + lane_ < candidates.size() ? candidates[first + lane_] : SlotRange{});
      if (is_last) break;
    }
  }

  // Each lane brings one range of candidates.
  __device__ __forceinline__ void search(const Cluster& cluster, SlotRange own_range) {
    memory_.own_place[lane_] = ~0U;
    __syncwarp();
    unsigned ranges = __ballot_sync(all_lanes, own_range.begin < own_range.end);
    // The sharers take the chunks of all ranges in turn.
    std::uint32_t next = 32 * sharer_, end = 0;
    while (true) {
      while (next >= end && ranges != 0) {
        const int range = __ffs(ranges) - 1;
        ranges &= ranges - 1;
        const std::uint32_t others_turns = sharers > 1 ? (next - end) / 32 : 0;
        next = __shfl_sync(all_lanes, own_range.begin, range) + 32 * others_turns;
        end = __shfl_sync(all_lanes, own_range.end, range);
        if constexpr (sharers == 1) break;
      }
      const bool is_last = next >= end;
      if (!is_last) gather(cluster, next + lane_, end);
      next += 32 * sharers;
      const std::uint32_t untested = gathered_ - tested_;
      if (untested >= 32 || (is_last && untested > 0)) test_chunk(cluster, min(untested, 32U));
      if (is_last) break;
    }
    gathered_ = tested_;
  }

  __device__ __forceinline__ void gather(const Cluster& cluster, std::uint32_t other, std::uint32_t end) {
    bool keep = other < end;
    const PositionType position = job_.particles.positions[keep ? other : end - 1];
    float4 held{__uint_as_float(position.x), __uint_as_float(position.y), __uint_as_float(position.z), 0};
    if (cluster.is_compact) {
      const Vec3 r = metric_.separation(position, cluster.centre);
      keep = keep && cluster.may_reach(r);
      held = {r.x, r.y, r.z, dot(r, r)};
    }
    const unsigned keepers = __ballot_sync(all_lanes, keep);
    if (keep) {
      const std::uint32_t place = gathered_ + __popc(keepers & ((1U << lane_) - 1));
      memory_.ring[place % 64] = held;
      memory_.slots[place - written_] = other;
      if (other / 32 == slot_ / 32) memory_.own_place[other % 32] = place;
    }
    gathered_ += __popc(keepers);
    __syncwarp();
  }

  // The first candidate gets the mask's highest bit.
  __device__ __forceinline__ void test_chunk(const Cluster& cluster, std::uint32_t size) {
    const float4* chunk = memory_.ring + tested_ % 64;
    std::uint32_t mask = 0;
    const auto push_sign = [&mask](float excess) {
      mask = __funnelshift_l(__float_as_uint(excess), mask, 1);
    };
    if (cluster.is_compact) {
      const Cluster::Member member = cluster.member_at(metric_.separation(position_, cluster.centre));
#pragma unroll
      for (int k = 0; k < 32; ++k) {
        const float4 other = chunk[k];
        push_sign(member.excess(other.x, other.y, other.z, other.w));
      }
    } else {
#pragma unroll 4
      for (int k = 0; k < 32; ++k) {
        const float4 other = chunk[k];
        const Vec3 d = metric_.separation(
            position_, {__float_as_uint(other.x), __float_as_uint(other.y), __float_as_uint(other.z)});
        push_sign(dot(d, d) - cluster.radius2);
      }
    }
    mask = is_member_ ? mask & all_lanes << (32 - size) : 0;
    const std::uint32_t own_place = memory_.own_place[lane_];
    if (own_place != ~0U && own_place - tested_ < 32) mask &= ~(0x80000000U >> (own_place - tested_));

    const std::uint32_t index = (tested_ - written_) / 32;
    memory_.masks[index][lane_] = mask;
    if (mask != 0) occupied_ |= 1U << index;
    unwritten_ += __popc(mask);
    tested_ += 32;
    __syncwarp();
    if (index + 1 == memory_.chunks_max) write_lists();
  }

  __device__ __forceinline__ void write_lists() {
    std::uint32_t mask = 0;
    const std::uint32_t* last_slot = memory_.slots;
    const auto take = [&] {
      if (mask == 0) {
        const std::uint32_t index = take_highest_bit(occupied_);
        mask = memory_.masks[index][lane_];
        last_slot = memory_.slots + 32 * index + 31;
      }
      return *(last_slot - take_highest_bit(mask));
    };
    std::uint32_t next = sharers > 1 ? atomicAdd(&found_, unwritten_) : (found_ += unwritten_) - unwritten_;
    const std::uint32_t end = next + unwritten_;
    const auto store_singly = [&](std::uint32_t until) {
#pragma unroll 1
      for (; next < until; ++next) store(next, take());
    };

    store_singly(min(end, NeighborView::padded(next)));
#pragma unroll 1
    for (; next + NeighborView::quad <= end; next += NeighborView::quad)
      store(next, uint4{take(), take(), take(), take()});
    store_singly(end);
    unwritten_ = 0;
    __syncwarp();
    // Candidates gathered but not yet tested move to the front.
    const std::uint32_t carried = memory_.slots[tested_ - written_ + lane_];
    __syncwarp();
    memory_.slots[lane_] = carried;
    written_ = tested_;
    __syncwarp();
  }

  template <class Entries>
  __device__ __forceinline__ void store(std::uint32_t k, Entries entries) const {
    if (k < job_.list.capacity) *reinterpret_cast<Entries*>(row_ + NeighborView::place(k)) = entries;
  }

  const BuildJob& job_;
  const std::uint32_t sharer_;
  WarpMemory<sharers>& memory_;
  std::uint32_t& found_;
  const Metric metric_;
  const std::uint32_t lane_, slot_;
  const bool exists_;
  const PositionType position_;
  std::uint32_t* const row_;
  bool is_member_ = false;  // of the present cluster

  // Candidates so far; the same in every lane.
  std::uint32_t gathered_ = 0, tested_ = 0, written_ = 0;
  // This lane's: a bit for each chunk with a neighbour, and how many neighbours those hold.
  std::uint32_t occupied_ = 0, unwritten_ = 0;
};

template <int sharers>
struct BuildGroups {
  static constexpr int groups = sharers == 1 ? 2 : 1;
  static constexpr int block = 32 * groups * sharers, resident_blocks = 1024 / block;
  BuildJob job;
  std::uint32_t begin;

  __device__ __forceinline__ void operator()() const {
    __shared__ GroupMemory<sharers> memory[groups];
    const std::uint32_t group = threadIdx.x / (32 * sharers);
    const std::uint32_t first = begin + (blockIdx.x * groups + group) * 32;
    if (first < job.particles.count) WarpBuilder<sharers>(job, memory[group], first + threadIdx.x % 32).run();
  }
};

template <int sharers>
void launch_build(Device& device, const BuildJob& job, std::uint32_t begin) {
  const std::uint64_t groups = (job.particles.count - begin + 31) / 32;
  launch(device, "build neighbours", groups * 32 * sharers, BuildGroups<sharers>{job, begin});
}

}  // namespace

void build_groups_of_rows(Device& device, const BuildJob& job, std::uint32_t begin, bool has_warps_to_spare) {
  has_warps_to_spare ? launch_build<4>(device, job, begin) : launch_build<1>(device, job, begin);
}

}  // namespace perdure::engine
