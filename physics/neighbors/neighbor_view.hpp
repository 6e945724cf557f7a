#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/exact/hd.hpp"

namespace perdure::engine {

// A full list: each pair within the radius stands under both of its particles, in no particular order.
// An entry equal to the particle's own slot is padding, or an excluded pair.
struct NeighborView {
  // The top bits of an entry say how many bonds apart the two are, where that gives them a weight.
  static constexpr int bond_distance_shift = 30;
  static constexpr std::uint32_t slot_mask = (1U << bond_distance_shift) - 1;
  // Counts and the capacity are multiples of this, so that a GPU thread reads 16 bytes at once.
  static constexpr std::uint32_t quad = 4;

  std::uint32_t* entries = nullptr;
  std::uint32_t* counts = nullptr;
  std::uint32_t capacity = 0;

  HD static std::uint32_t padded(std::uint32_t count) { return (count + quad - 1) / quad * quad; }
  static std::size_t entries_for(std::size_t particles, std::size_t capacity) {
    return (particles + 31) / 32 * 32 * capacity;
  }

  HD std::uint32_t& at(std::uint32_t slot, std::uint32_t k) const {
#ifdef __CUDA_ARCH__
    // The quads of a warp's 32 particles lie side by side.
    return entries[std::size_t{slot / 32} * capacity * 32 + (k / quad * 32 + slot % 32) * quad + k % quad];
#else
    return entries[std::size_t{slot} * capacity + k];
#endif
  }
};

}  // namespace perdure::engine
