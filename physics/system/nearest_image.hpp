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

// The corners of a tilted cell are nearer to the centres of the cells around it.
inline bool has_nearer_image(const Box& box, Vec3d apart) {
  if (!box.is_tilted() || norm(apart) < box.max_cutoff()) return false;
  for (int cell = 0; cell < 27; ++cell) {
    const Vector3<std::int32_t> shift{cell % 3 - 1, cell / 3 % 3 - 1, box.dimensions == 2 ? 0 : cell / 9 - 1};
    if (norm(apart + box.to_cartesian(product(box.periodic, shift).as<double>())) < norm(apart)) return true;
  }
  return false;
}

}  // namespace perdure::engine
