#include "physics/particles/grid.hpp"

#include <algorithm>

namespace perdure::engine {

Grid Grid::over(const Box& box, double radius, std::uint32_t cells_max) {
  constexpr double bins_per_radius = 6;
  const Vec3d periods = product(box.widths(), FixedPoint::periods_in_edges(box));
  Grid grid;
  Vec3d radii{1, 1, 1};  // in each period
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (periods[axis] >= 2 * radius) radii[axis] = std::min(periods[axis] / (1.0001 * radius), 0x1p24);
  }
  // A sparse system gets coarser cells.
  for (Vec3d parts{bins_per_radius * radii.x, radii.y, radii.z};; parts *= 0.95) {
    const Vec3d whole{std::max(math::floor(parts.x), 1.), std::max(math::floor(parts.y), 1.),
                      std::max(math::floor(parts.z), 1.)};
    if (whole.x * whole.y * whole.z > cells_max) continue;
    grid.bins = static_cast<std::uint32_t>(whole.x);
    grid.rows_y = static_cast<std::uint32_t>(whole.y);
    grid.rows_z = static_cast<std::uint32_t>(whole.z);
    return grid;
  }
}

}  // namespace perdure::engine
