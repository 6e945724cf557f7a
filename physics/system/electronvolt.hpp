#pragma once

#include "physics/system/units.hpp"

// Conversions for potentials and fields that are stated in electronvolts.
namespace perdure::engine {

constexpr bool is_reduced(const Units& units) {
  return units.coulomb_constant == reduced_units.coulomb_constant;
}

// Metal units count energy in electronvolts, so the ratio of the Coulomb constants converts from them.
constexpr double electronvolt_in(const Units& units) {
  return is_reduced(units) ? 1 : units.coulomb_constant / metal_units.coulomb_constant;
}

}  // namespace perdure::engine
