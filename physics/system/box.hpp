#pragma once

#include <cstdint>

#include "runtime/exact/rounding.hpp"

namespace perdure {

// The cell with edges (lx, 0, 0), (xy, ly, 0) and (xz, yz, lz), from `origin`.
// In two dimensions lz is 1, and every particle has z = 0.
struct Box {
  Vec3d origin, lengths{1, 1, 1};
  double xy = 0, xz = 0, yz = 0;
  engine::Vector3<std::int32_t> periodic{1, 1, 1};
  std::int32_t dimensions = 3;

  HD bool is_tilted() const { return xy != 0 || xz != 0 || yz != 0; }
  HD double volume() const { return lengths.x * lengths.y * (dimensions == 3 ? lengths.z : 1); }

  // Between a displacement and its share of each edge.
  HD Vec3d to_cartesian(Vec3d f) const {
    return {lengths.x * f.x + xy * f.y + xz * f.z, lengths.y * f.y + yz * f.z, lengths.z * f.z};
  }
  HD Vec3d to_fractions(Vec3d d) const {
    const double z = engine::quotient(d.z, lengths.z);
    const double y = engine::quotient(d.y - yz * z, lengths.y);
    return {engine::quotient(d.x - xy * y - xz * z, lengths.x), y, z};
  }

  // The distances between opposite faces.
  HD Vec3d widths() const {
    if (!is_tilted()) return lengths;
    const Vec3d x = to_fractions({1, 0, 0});
    const Vec3d y = to_fractions({0, 1, 0});
    const Vec3d z = to_fractions({0, 0, 1});
    return {1 / norm(Vec3d{x.x, y.x, z.x}), 1 / norm(Vec3d{0, y.y, z.y}), lengths.z};
  }

  // Half the smallest periodic width: the longest cutoff or bond that has one nearest image.
  HD double max_cutoff() const {
    const Vec3d width = widths();
    double least = 0x1p1000;
    for (int axis = 0; axis < dimensions; ++axis) {
      if (periodic[axis] != 0) least = math::min(least, width[axis] / 2);
    }
    return least;
  }

  // Stretches space along x, y and z about the centre of the box.
  HD void scale(Vec3d factors) {
    if (dimensions == 2) factors.z = 1;
    const Vec3d half = to_cartesian({0.5, 0.5, 0.5});
    origin += half - product(factors, half);
    lengths = product(factors, lengths);
    xy *= factors.x;
    xz *= factors.x;
    yz *= factors.y;
  }
};

}  // namespace perdure
