#include "physics/neighbors/crowding.hpp"

#include <algorithm>
#include <vector>

#include "physics/particles/grid.hpp"
#include "physics/particles/particle_arrays.hpp"

namespace perdure::engine {

double ball_volume(double radius, int dimensions) {
  return math::pi * radius * radius * (dimensions == 2 ? 1 : 4 * radius / 3);
}

double mean_spacing(const Box& box, std::size_t particles) {
  const double share = box.volume() / static_cast<double>(particles);
  return box.dimensions == 2 ? math::sqrt(share) : math::cbrt(share);
}

// Finds the fullest of some coarse cells, and counts the neighbours of a few particles in it.
double crowding(const Box& box, std::span<const Vector3<std::uint64_t>> fractions, double radius) {
  constexpr std::size_t probes_max = 24;
  if (fractions.empty()) return 0;
  const auto position = [&](std::size_t i) { return position_type_of(fractions[i], 0); };
  Grid grid = Grid::over(box, 1.5 * radius, 1U << 24);
  grid.bins = std::max(grid.bins / 6, 1U);
  std::vector<std::uint32_t> occupancy(grid.cells());
  for (std::size_t i = 0; i < fractions.size(); ++i) ++occupancy[grid.cell(position(i))];
  const auto fullest =
      static_cast<std::uint32_t>(std::max_element(occupancy.begin(), occupancy.end()) - occupancy.begin());

  std::vector<PositionType> probes;
  for (std::size_t i = 0, met = 0; i < fractions.size(); ++i) {
    if (grid.cell(position(i)) == fullest && met++ % (occupancy[fullest] / probes_max + 1) == 0)
      probes.push_back(position(i));
  }

  Geometry geometry{box};
  geometry.update();
  const auto distance = [&](const PositionType& a, const PositionType& b) {
    return norm(geometry.to_length.separation(a, b));
  };
  double spread = 0;
  for (const PositionType& probe : probes) spread = std::max<double>(spread, distance(probe, probes[0]));
  std::vector<std::uint32_t> counts(probes.size());
  for (std::size_t i = 0; i < fractions.size(); ++i) {
    if (distance(position(i), probes[0]) > spread + radius) continue;
    for (std::size_t probe = 0; probe < probes.size(); ++probe)
      counts[probe] += distance(position(i), probes[probe]) < radius ? 1 : 0;
  }

  const double mean =
      static_cast<double>(fractions.size()) / box.volume() * ball_volume(radius, box.dimensions);
  // A liquid's densest spot has about a tenth more than its mean, which the plan's headroom covers already.
  return std::max(mean, *std::max_element(counts.begin(), counts.end()) / 1.15);
}

}  // namespace perdure::engine
