#pragma once

// Real, metal, md and ASE's units share the dalton and the charge e, so the numbers of a system differ among
// them only by the units of length and of velocity. The latter is given as a time: the picoseconds in which
// it covers an Angstrom.

#include <optional>
#include <string_view>

#include "physics/system/units.hpp"
#include "runtime/exact/math.hpp"

namespace perdure::engine {

inline constexpr double femtosecond = 1e-3;

// The Angstrom times the root of dalton / eV.
inline double ase_time_unit() { return math::sqrt(metal_units.mv2_to_energy); }

// Nothing for reduced units, or for a name that no config can have.
inline std::optional<Units> physical_units(std::string_view name) {
  for (const Units& units : {real_units, metal_units, md_units}) {
    if (name == units.name) return units;
  }
  return std::nullopt;
}

inline double picoseconds_in(const Units& units) {
  return std::string_view(units.name) == real_units.name ? femtosecond : 1;
}

inline double velocity_time_of(const Units& units) { return picoseconds_in(units) * units.angstrom(); }

}  // namespace perdure::engine
