#pragma once

// Turns a pair potential into a RadialTable.

#include <functional>
#include <vector>

#include "physics/forces/tabulated/radial_table.hpp"
#include "physics/forces/tabulated/spline.hpp"

namespace perdure::engine {

inline constexpr double default_table_tolerance = 1e-5;

struct TableRequest {
  std::function<EnergyAndForce(double r)> potential;
  double cutoff = 0;
  double r_min = 0;      // the table must reach this, or else cutoff / 1024; it goes further in where it can
  double r_defined = 0;  // the potential has no values below this, so the table ends within an interval of it
  double tolerance = default_table_tolerance;
  std::size_t tables = 1;     // how many one pair loop reads, this one included
  bool allows_jumps = false;  // of the energy
};

struct Tabulation {
  std::vector<Cubic<float>> cubics;
  RadialTable layout;  // without its pointer
};

// The coarsest table whose energy and force, as looked up in float, meet the tolerance relative to their size
// nearby. If none does, it refuses the potential and says where.
Tabulation tabulate(const TableRequest& request);

}  // namespace perdure::engine
