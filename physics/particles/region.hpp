#pragma once

#include <cstdint>

#include "physics/particles/geometry.hpp"

namespace perdure::engine {

// A block of space, in the 32-bit fractions of the positions, so it tilts and stretches with the box. On each
// axis it reaches from `low` to `low + span`, and may wrap round.
struct Region {
  static constexpr std::uint32_t whole = ~0U;

  Vector3<std::uint32_t> low{}, span{whole, whole, whole};
  bool is_empty = false;

  HD bool contains(const PositionType& p) const {
    return (p.x - low.x <= span.x) & (p.y - low.y <= span.y) & (p.z - low.z <= span.z) & !is_empty;
  }

  bool meets(const Region& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (other.low[axis] - low[axis] > span[axis] && low[axis] - other.low[axis] > other.span[axis])
        return false;
    }
    return !is_empty && !other.is_empty;
  }

  Region widened(Vector3<std::uint64_t> by) const {
    Region wide = *this;
    for (int axis = 0; axis < 3; ++axis) {
      wide.low[axis] -= static_cast<std::uint32_t>(by[axis]);
      const std::uint64_t wanted = span[axis] + 2 * by[axis];
      wide.span[axis] = wanted < whole ? static_cast<std::uint32_t>(wanted) : whole;
    }
    return wide;
  }

  // An axis that it spans has no faces, and stays as it is.
  Region narrowed(Vector3<std::uint64_t> by) const {
    Region narrow = *this;
    for (int axis = 0; axis < 3; ++axis) {
      if (span[axis] == whole) continue;
      narrow.is_empty |= span[axis] < 2 * by[axis];
      narrow.low[axis] += static_cast<std::uint32_t>(by[axis]);
      narrow.span[axis] -= static_cast<std::uint32_t>(2 * by[axis]);
    }
    return narrow;
  }
};

}  // namespace perdure::engine
