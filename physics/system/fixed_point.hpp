#pragma once

#include <cstdint>

#include "physics/system/box.hpp"

namespace perdure::engine {

// A coordinate is a 64-bit fraction of its axis's period, of which the top 53 bits are used. The period is
// the box's edge; on a non-periodic axis it is twice that, so that no separation within the box wraps round.
struct FixedPoint {
  static constexpr int unused_bits = 11;
  using Fractions = Vector3<std::uint64_t>;

  HD static Vec3d periods_in_edges(const Box& box) {
    return {box.periodic.x != 0 ? 1. : 2., box.periodic.y != 0 ? 1. : 2., box.periodic.z != 0 ? 1. : 2.};
  }

  HD static Vec3d position(const Box& box, Fractions fractions, Vector3<std::int32_t> image = {}) {
    const Vec3d shares = product(0x1p-64 * fractions.as<double>(), periods_in_edges(box));
    Vec3d result = box.origin + box.to_cartesian(shares + image.as<double>());
    if (box.dimensions == 2) result.z = 0;
    return result;
  }
};

}  // namespace perdure::engine
