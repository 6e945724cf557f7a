#pragma once

// Not <perdure/kernel.hpp>, which includes this file: see Stride.
#include "physics/kernels/kernel_setup.hpp"
#include "physics/kernels/parameters.hpp"
#include "physics/kernels/particle.hpp"
#include "physics/kernels/state.hpp"

namespace perdure::library {

// Leimkuhler and Matthews's BAOAB splitting (2013).
struct Langevin {
  static constexpr auto name = "langevin";
  static constexpr auto summary = "constant temperature, by friction and noise on each particle (BAOAB)";

  double temperature, damping_time;
  Real decay, variance_times_mass;
  PerParticle<double> heat;

  void parameters(auto& p) {
    p("temperature", temperature, non_negative);
    p("damping_time", damping_time, positive)
        .about("over which a free particle's velocity decays by a factor of e");
  }

  void prepare(const Context& context) {
    decay = static_cast<Real>(math::exp(-context.dt / damping_time));
    // From the rounded decay, so that friction and noise balance exactly.
    variance_times_mass =
        static_cast<Real>((1 - double{decay} * decay) * context.units.boltzmann * temperature);
  }

  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.drift(step.dt / 2);
    const Real kinetic_energy = p.kinetic_energy();
    p.velocity = decay * p.velocity + math::sqrt(variance_times_mass / p.mass()) * p.normal3(0);
    heat[p] += p.kinetic_energy() - kinetic_energy;
    p.drift(step.dt / 2);
  }
  HD static void after_forces(Particle& p, const Step& step) { p.kick(step.dt / 2); }

  Sum total_heat;
  void state(auto& s) {
    s("heat", heat);
    s("total_heat", total_heat);
  }
  HD void measure(const Particle& p, Sums& sums) const { sums.add(total_heat, static_cast<Real>(heat[p])); }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy - total_heat.total);
  }
};

}  // namespace perdure::library
