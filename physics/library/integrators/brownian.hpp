#pragma once

#include <perdure/kernel.hpp>

#include "physics/library/integrators/maxwell.hpp"

namespace perdure::library {

// dx = F dt / friction + sqrt(2 kT dt / friction) R, by Euler and Maruyama's rule.
struct Brownian {
  static constexpr auto name = "brownian";
  static constexpr auto summary = "overdamped motion at constant temperature (Euler-Maruyama)";
  static constexpr bool is_overdamped = true;
  static constexpr bool is_heat_bath = true;

  double temperature, friction;
  Real move_per_force, spread, thermal_energy;

  void parameters(auto& p) {
    p("temperature", temperature, non_negative);
    p("friction", friction, positive)
        .default_to(1)
        .about("force per velocity; D = kT / friction. The default holds in reduced units only");
  }

  static void load(KernelSetup& setup) {
    if (setup.context.units.is_reduced() || setup.find("friction")) return;
    setup.owner.refuse(
        std::string("in ") + setup.context.units.name +
        " units it needs the key \"friction\", a force per velocity: kT over the diffusion coefficient");
  }

  void prepare(const Context& context) {
    const double energy = context.units.boltzmann * temperature;
    move_per_force = static_cast<Real>(context.dt / friction);
    spread = static_cast<Real>(math::sqrt(2 * energy * context.dt / friction));
    thermal_energy = static_cast<Real>(energy);
  }

  HD void before_forces(Particle& p, const Step& /*step*/) const {
    p.move(move_per_force * p.force() + spread * p.normal3(0));
    // The velocity serves only the kinetic part of the pressure, and later stages.
    p.velocity = maxwell_velocity(p, thermal_energy, 1);
  }
};

}  // namespace perdure::library
