#pragma once

#include <cstddef>
#include <vector>

#include "physics/forces/tabulated/radial_table.hpp"

namespace perdure::engine::eam {

// A function at 0, spacing, 2 spacing and so on; at least five values.
struct Samples {
  double spacing = 1;
  std::vector<double> values;

  double end() const { return spacing * static_cast<double>(values.size() - 1); }
  // Beyond the end it keeps its last value.
  double operator()(double x) const;
  // Adds one cubic, in the share of its interval, for each interval.
  void append_cubics(std::vector<Cubic>& cubics, double factor) const;
};

// U = sum of embedding(rho) over atoms + sum of phi(r) over pairs; rho is the sum of density(r) over
// neighbours. All functions of r have one grid.
struct Potential {
  double cutoff = 0;
  std::vector<Samples> embedding;            // by element
  std::vector<Samples> density;              // [source * elements + receiver]
  std::vector<Samples> r_times_phi;          // by pair_index
  std::vector<std::size_t> element_of_type;  // empty until the potential is chosen for a system

  std::size_t elements() const { return embedding.size(); }
};

HD std::size_t pair_index(std::size_t a, std::size_t b) {
  return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
}

}  // namespace perdure::engine::eam
