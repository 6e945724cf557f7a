#pragma once

#include <optional>

#include "physics/system/model.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/settings/default_keys.hpp"

// Reads the keys of an Ewald sum, and chooses what they leave open.
namespace perdure::engine::mesh {

using GridSize = Vector3<std::uint32_t>;

// It follows from the run's first box, and is saved, since the results depend on it.
struct Choice {
  double alpha = 0, order = 0;
  double spacing = 0;  // the widest that the accuracy allows; 0 if the config gives the grid
  Vec3d first_lengths, first_tilts;
};

struct Keys {
  // Refuses a value that is wrong, and a box that the sum does not serve.
  Keys(const Setting& force, const Box& box, DefaultKeys& defaults);

  Choice choose(const SystemView& system, double cutoff) const;
  double slab_factor_for(double cutoff, const Box& box) const;  // 1 without a slab
  GridSize grid_for(const Choice& choice, const Box& box, double slab_factor) const;

  bool follows_the_box() const { return !grid || grid_lengths; }

  Setting force;
  double accuracy, dielectric;
  int slab_axis = -1;
  std::optional<GridSize> grid;
  std::optional<Vec3d> grid_lengths;
};

// A given grid serves a box that is longer than its own by up to this factor.
inline constexpr double stretch_max = 1.1;

// Of a transform of this length, as Axis::radices has them; 0 if it has too large a prime factor.
std::uint64_t radices_of(std::uint32_t points);

}  // namespace perdure::engine::mesh
