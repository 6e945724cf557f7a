#pragma once

#include <cstdint>

#include "physics/particles/grid.hpp"

namespace perdure::engine {

// How the CPU's threads share the pairs. Each takes one chunk of slots. A pair whose slots are at most
// `reach` apart is computed once, for the earlier slot. Any other is computed for each of the two.
struct Chunks {
  static constexpr std::uint32_t reach_max = 1U << 16;  // if there are several

  std::uint32_t particles = 0, size = 0, reach = 0;

  std::uint32_t count() const { return particles == 0 ? 0 : (particles + size - 1) / size; }
  bool is_single() const { return size == particles; }
  SlotRange operator[](std::uint32_t index) const {
    return {index * size, math::min((index + 1) * size, particles)};
  }

  // With several chunks the slots form a ring, as space does in a periodic box.
  std::int64_t period() const { return is_single() ? std::int64_t{1} << 32 : particles; }
  std::uint32_t distance(std::uint32_t from, std::uint32_t to) const {
    return math::min(to - from, to - from + static_cast<std::uint32_t>(period()));
  }
};

}  // namespace perdure::engine
