#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// A velocity from Maxwell's distribution; `thermal_energy` is kT.
HD Vec3 maxwell_velocity(const Particle& p, Real thermal_energy, std::uint32_t draw) {
  return math::sqrt(thermal_energy / p.mass()) * p.normal3(draw);
}

// For a thermostat that only scales velocities, since no factor sets a particle at rest in motion.
struct StartFromRest {
  bool draws;
  double temperature;

  void parameters(auto& p) {
    p("draw_velocities", draws).default_to(1).about("for particles that are at rest when the stage begins");
  }

  void load(const KernelSetup& setup, double first_temperature) {
    const Setting given = setup.at("temperature");
    // A ramp from 0 needs some motion to amplify too.
    const bool rises_from_zero = first_temperature == 0 && given.kind() == Setting::Kind::table;
    temperature = rises_from_zero ? 1e-6 * given.at("to").real() : first_temperature;
  }

  HD void enter(Particle& p, const Step& step) const {
    if (draws && p.velocity == Vec3{})
      p.velocity = maxwell_velocity(p, static_cast<Real>(step.boltzmann * temperature), 0);
  }
};

}  // namespace perdure::library
