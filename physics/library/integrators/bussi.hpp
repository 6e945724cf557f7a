#pragma once

#include <perdure/kernel.hpp>

#include "physics/library/integrators/maxwell.hpp"
#include "physics/library/integrators/nve.hpp"

namespace perdure::library {

// Bussi, Donadio and Parrinello's rescaling (2007): the kinetic energy takes an exact step of a random
// process whose stationary distribution is the canonical one.
struct Bussi : ConstantEnergy {
  static constexpr auto name = "bussi";
  static constexpr auto summary = "constant temperature, by stochastic rescaling of all velocities";
  static constexpr bool removes_drift = true;

  double temperature, damping_time;
  StartFromRest from_rest;
  double decay, noise_energy;
  double heat;

  void parameters(auto& p) {
    p("temperature", temperature, non_negative);
    p("damping_time", damping_time, positive).about("over which the kinetic energy relaxes by a factor of e");
    from_rest.parameters(p);
  }

  void load(KernelSetup& setup) { from_rest.load(setup, temperature); }
  HD void before_enter(System& system) const { from_rest.before_enter(system); }
  HD void enter(Particle& p, const Step& step) const { from_rest.enter(p, step); }

  void prepare(const Context& context) {
    decay = math::exp(-context.dt / damping_time);
    noise_energy = -math::expm1(-context.dt / damping_time) * context.units.boltzmann * temperature / 2;
  }

  HD void end_step(System& system) {
    const double kinetic = system.kinetic_energy();
    if (kinetic == 0) return;  // no factor sets particles at rest in motion
    const Noise noise = system.noise();
    const double along = math::sqrt(decay * kinetic) + math::sqrt(noise_energy) * noise.normal(0);
    const double next = along * along + noise_energy * chi_squared(system.degrees_of_freedom - 1, noise);
    system.scale_velocities(math::sqrt(next / kinetic));
    heat += next - kinetic;
  }

  void state(auto& s) { s("heat", heat); }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy + thermo.last_kick_energy - heat);
  }

  // The sum of the squares of `count` normal numbers, by Marsaglia and Tsang's gamma sampler (2000).
  // It uses the draws from 1 on.
  HD static double chi_squared(double count, const Noise& noise) {
    if (count < 2) return count * math::powi(double{noise.normal(1)}, 2);
    const double d = count / 2 - 1. / 3;
    for (std::uint32_t draw = 1;; draw += 2) {
      const double x = noise.normal(draw);
      const double v = math::powi(1 + x / math::sqrt(9 * d), 3);
      if (v > 0 && math::log(noise.uniform_double(draw + 1)) < x * x / 2 + d * (1 - v + math::log(v)))
        return 2 * d * v;
    }
  }
};

}  // namespace perdure::library
