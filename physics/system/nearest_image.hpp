#pragma once

#include "physics/system/box.hpp"

// Displacements between positions on the host.
namespace perdure::engine {

// The whole cells in a displacement: what its nearest image leaves out.
inline Vec3d whole_cells(const Box& box, Vec3d apart) {
  Vec3d cells = box.to_fractions(apart);
  for (int axis = 0; axis < 3; ++axis) cells[axis] = box.periodic[axis] != 0 ? math::rint(cells[axis]) : 0;
  return cells;
}

inline Vec3d nearest_image(const Box& box, Vec3d apart) {
  return apart - box.to_cartesian(whole_cells(box, apart));
}

}  // namespace perdure::engine
