#pragma once

// Not <perdure/kernel.hpp>, which includes this file: see FusedStep.
#include "physics/api/particle.hpp"

namespace perdure::library {

struct VelocityVerlet {
  static constexpr auto name = "nve";
  static constexpr auto summary = "constant energy, by velocity Verlet";
  static constexpr bool conserves_momentum = true;

  HD static void before_forces(Particle& p, const Step& step) {
    p.kick(step.dt / 2);
    p.drift(step.dt);
  }
  HD static void after_forces(Particle& p, const Step& step) { p.kick(step.dt / 2); }
};

}  // namespace perdure::library
