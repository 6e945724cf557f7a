#pragma once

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
  std::size_t tables = 1;  // that are read together, this one included
};

struct Tabulation {
  std::vector<Cubic> cubics;
  RadialTable layout;  // without its pointer

  RadialTable table_at(const Cubic* copy) const {
    RadialTable table = layout;
    table.cubics = copy;
    return table;
  }
};

// The coarsest table whose energy and force, as looked up in float, meet the tolerance relative to their size
// nearby. Exit 2, saying where, if none does.
Tabulation tabulate(const TableRequest& request);

}  // namespace perdure::engine
