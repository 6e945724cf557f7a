#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// A velocity from Maxwell's distribution; `thermal_energy` is kT.
HD Vec3 maxwell_velocity(const Particle& p, Real thermal_energy, std::uint32_t draw) {
  return math::sqrt(thermal_energy / p.mass()) * p.normal3(draw);
}

// For a thermostat that only scales velocities, since no factor sets a particle at rest in motion.
struct StartFromRest {
  // Below this share of the target temperature, velocities are drawn anew.
  static constexpr double cold_share = 1e-3;

  bool draws;
  double temperature;

  void parameters(auto& p) {
    p("draw_velocities", draws)
        .default_to(1)
        .about("for particles at rest, or a group far too cold, when the stage begins");
  }

  void load(const KernelSetup& setup, double first_temperature) {
    const Setting given = setup.at("temperature");
    // A ramp from near 0 needs some motion to amplify too.
    const double last = given.kind() == Setting::Kind::table ? given.at("to").real() : first_temperature;
    temperature = math::max(first_temperature, cold_share * last);
  }

  // What a minimiser or a quench leaves would take dozens of damping times to amplify, and would stay in a
  // few normal modes.
  HD void before_enter(System& system) const {
    if (draws && system.temperature() < cold_share * temperature) system.scale_velocities(0.);
  }

  HD void enter(Particle& p, const Step& step) const {
    if (draws && p.velocity == Vec3{})
      p.velocity = maxwell_velocity(p, static_cast<Real>(step.boltzmann * temperature), 0);
  }
};

}  // namespace perdure::library
