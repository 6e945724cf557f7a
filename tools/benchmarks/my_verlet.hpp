// Velocity Verlet as a user would write it, for the workload `user`.
#pragma once

#include <perdure/kernel.hpp>

using namespace perdure;

struct MyVerlet {
  static constexpr auto name = "my_verlet";
  static constexpr bool conserves_momentum = true;

  HD void before_forces(Particle& particle, const Step& step) const {
    particle.kick(step.dt / 2);
    particle.drift(step.dt);
  }

  HD void after_forces(Particle& particle, const Step& step) const { particle.kick(step.dt / 2); }
};

PERDURE_INTEGRATOR(MyVerlet)
