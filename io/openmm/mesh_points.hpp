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

// The same for one with no prime factor over 7.
inline double quick_mesh_points(double least) {
  const auto is_quick = [](double points) {
    std::uint64_t radices = mesh::radices_of(static_cast<std::uint32_t>(points));
    while (radices > 0xFF) radices >>= 8;  // any large one is the last
    return radices <= 7;
  };
  double points = mesh_points(least);
  while (points < mesh::points_max && !is_quick(points)) points = mesh_points(points + 1);
  return points;
}

}  // namespace perdure::engine::openmm
