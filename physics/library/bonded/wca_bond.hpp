#pragma once

#include "physics/library/pairs/wca.hpp"

namespace perdure::library {

// The repulsive part of LAMMPS's FENE bond.
struct WcaBond : Wca {
  static constexpr auto name = "wca_bond";
  static constexpr auto summary = "U = wca, between the two members of a bond";
};

}  // namespace perdure::library
