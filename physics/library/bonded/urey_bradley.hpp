#pragma once

#include "physics/library/bonded/harmonic_bond.hpp"

namespace perdure::library {

// CHARMM's spring between the two ends of an angle.
struct UreyBradley : HarmonicBond {
  static constexpr auto name = "urey_bradley";
  static constexpr auto summary = "U = (k/2) (r - r0)^2, between the ends of each angle";
  static constexpr auto default_on = "angle_ends";
};

}  // namespace perdure::library
