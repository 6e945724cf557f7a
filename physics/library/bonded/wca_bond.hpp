#pragma once

#include "physics/library/pairs/lj.hpp"

namespace perdure::library {

// The repulsive part of LAMMPS's FENE bond.
struct WcaBond : LennardJones {
  static constexpr auto name = "wca_bond";
  static constexpr auto summary = "U = lj + epsilon up to 2^(1/6) sigma, between the two members of a bond";

  HD PairTerm operator()(Real r2) const {
    constexpr Real cube_root_of_two = 1.25992105f;
    const PairTerm lj = LennardJones::operator()(r2);
    const bool repels = r2 < cube_root_of_two * sigma * sigma;
    return {.energy = repels ? lj.energy + epsilon : 0, .force_over_r = repels ? lj.force_over_r : 0};
  }
};

}  // namespace perdure::library
