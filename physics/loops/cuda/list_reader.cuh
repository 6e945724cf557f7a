#pragma once

#include "physics/loops/pair_launch.hpp"

// How GPU threads share the rows of the neighbour list. A few threads of one warp take each particle's.
namespace perdure::engine::gpu {

inline constexpr int pair_block = 128;

inline std::uint64_t threads_for(std::uint32_t particles, const PairLaunch& pairs) {
  return std::uint64_t{particles} << pairs.lanes_log2;
}

// A thread's particle, and which of that particle's threads it is. They lie `32 >> lanes_log2` apart in the
// warp, and the first is the particle's owner.
struct ThreadPlace {
  int lanes_log2;
  std::uint32_t slot;
  bool exists;

  __device__ __forceinline__ static ThreadPlace of(std::uint32_t particles, const PairLaunch& launch) {
    const std::uint32_t warp = blockIdx.x * (pair_block / 32) + threadIdx.x / 32;
    ThreadPlace place{launch.lanes_log2};
    const std::uint32_t wanted = warp * place.per_warp() + place.index_in_warp();
    return {launch.lanes_log2, wanted < particles ? wanted : 0, wanted < particles};
  }

  __device__ std::uint32_t per_warp() const { return 32 >> lanes_log2; }
  __device__ std::uint32_t index_in_warp() const { return threadIdx.x & (per_warp() - 1); }
  __device__ std::uint32_t lane() const { return threadIdx.x % 32 >> (5 - lanes_log2); }
  __device__ bool is_owner() const { return exists && lane() == 0; }

  // Calls combine(partners) until each of a particle's threads has met all the others' values, where
  // partners(value) is that of another thread.
  template <class Combine>
  __device__ __forceinline__ void combine_lanes(const Combine& combine) const {
    for (std::uint32_t distance = 16; distance >= per_warp(); distance /= 2)
      combine([distance](auto value) { return __shfl_xor_sync(~0U, value, distance); });
  }
};

__device__ __forceinline__ PositionType load_position(const PositionType* positions, std::uint32_t slot) {
  PositionType position;
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(position.x), "=r"(position.y), "=r"(position.z), "=r"(position.type)
               : "l"(positions + slot));
  return position;
}

// The compiler would move a plain load behind the next branch.
__device__ __forceinline__ PositionType load_position_now(const PositionType* positions, std::uint32_t slot) {
  PositionType position;
  asm volatile("ld.relaxed.cta.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(position.x), "=r"(position.y), "=r"(position.z), "=r"(position.type)
               : "l"(positions + slot));
  return position;
}

__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Reads a thread's part of one particle's row, once, from front to back.
class ListReader {
 public:
  // The first quad is asked for before the count is known, so that both arrive together.
  __device__ __forceinline__ ListReader(const PairLaunch& launch, const ThreadPlace& place)
      : next_(reinterpret_cast<const uint4*>(launch.list.row(place.slot)) + 32 * place.lane()),
        stride_(32 << place.lanes_log2) {
    load_if(place.lane() < launch.list.room_of(place.slot) / NeighborView::quad);
    const std::uint32_t quads = place.exists ? launch.list.counts[place.slot] / NeighborView::quad : 0;
    left_ = static_cast<int>((quads + (1U << place.lanes_log2) - 1 - place.lane()) >> place.lanes_log2);
  }

  __device__ bool is_empty() const { return left_ == 0; }
  __device__ uint4 front() const { return quad_; }
  __device__ bool is_at_marks() const { return quad_.x > NeighborView::slot_mask; }

  // Also prefetches the quads to come: memory takes longer to answer than a quad takes to work through. A
  // fixed distance costs no instruction, and a list that several lanes share is mostly in the cache anyway.
  __device__ __forceinline__ void pop() {
    next_ += stride_;
    load_if(--left_ > 0);
    if (left_ > quads_ahead) prefetch(next_ + 32 * quads_ahead);
  }

  // Calls use(k, entry, position, is_other) for each entry of the next quad.
  template <bool may_have_marks, class Use>
  __device__ __forceinline__ void take_quad(const PositionType* positions, std::uint32_t own_slot,
                                            const Use& use) {
    const std::uint32_t entries[4]{quad_.x, quad_.y, quad_.z, quad_.w};
    PositionType near[4];
    bool is_other[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      near[k] = load_position(positions, may_have_marks ? entries[k] & NeighborView::slot_mask : entries[k]);
      is_other[k] = entries[k] != own_slot;
    }
    pop();  // only now, so that the next quad can go into this one's registers
#pragma unroll
    for (int k = 0; k < 4; ++k) use(k, entries[k], near[k], is_other[k]);
  }

 private:
  static constexpr int quads_ahead = 3;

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
  std::uint32_t stride_;
  int left_;
  uint4 quad_{};
};

}  // namespace perdure::engine::gpu
