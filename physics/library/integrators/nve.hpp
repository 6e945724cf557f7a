#pragma once

#include <perdure/splittings.hpp>

namespace perdure::library {

// Newton's equations, with no thermostat.
struct ConstantEnergy : splittings::VelocityVerlet {
  static constexpr auto name = "nve";
  static constexpr auto summary = "constant energy, by velocity Verlet";
  static constexpr bool conserves_momentum = true;
};

}  // namespace perdure::library
