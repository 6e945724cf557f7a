#pragma once

// Units of time, in picoseconds. Real, metal and ASE's units share the Angstrom, the dalton and the charge e,
// so the numbers of a system differ among them only by the unit of time.

#include <string_view>

#include "physics/system/units.hpp"
#include "runtime/exact/math.hpp"

namespace perdure::engine {

inline constexpr double femtosecond = 1e-3;

// The Angstrom times the root of dalton / eV.
inline double ase_time_unit() { return math::sqrt(metal_units.mv2_to_energy); }

inline bool is_real_or_metal(std::string_view units) {
  return units == real_units.name || units == metal_units.name;
}

inline double time_unit_of(std::string_view real_or_metal) {
  return real_or_metal == real_units.name ? femtosecond : 1;
}

}  // namespace perdure::engine
