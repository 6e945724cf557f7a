#pragma once

#include "physics/library/distance.hpp"

namespace perdure::library {

// A Hookean spring between two particles.
struct HarmonicBond {
  static constexpr auto name = "harmonic_bond";
  static constexpr auto summary = "U = (k/2) (r - r0)^2";

  Real k, r0;

  void parameters(auto& p) {
    p("k", k, non_negative).about("stiffness; twice LAMMPS's K");
    p("r0", r0, non_negative).about("length at rest");
  }

  HD PairTerm operator()(Real r2) const {
    const Distance distance(r2);
    const Real stretch = distance.r - r0;
    return {.energy = 0.5f * k * stretch * stretch, .force_over_r = -k * stretch * distance.inverse};
  }
};

}  // namespace perdure::library
