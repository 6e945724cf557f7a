#pragma once

#include "physics/mesh/mesh_choice.hpp"
#include "physics/mesh/mesh_job.hpp"

namespace perdure::engine::openmm {

// The least count of points from this one up that a mesh can transform. One over its limit is left to the
// mesh to refuse.
inline double mesh_points(double least) {
  double points = -math::floor(-least);
  while (points > 0 && points < mesh::points_max && mesh::radices_of(static_cast<std::uint32_t>(points)) == 0)
    ++points;
  return points;
}

}  // namespace perdure::engine::openmm
