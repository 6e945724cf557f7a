#pragma once

// Not <perdure/kernel.hpp>, which includes this file: see FusedStep.
#include "physics/api/kernel_setup.hpp"
#include "physics/api/parameters.hpp"
#include "physics/api/particle.hpp"
#include "physics/api/state.hpp"

namespace perdure::library {

// Leimkuhler and Matthews's BAOAB splitting (2013).
struct Langevin {
  static constexpr auto name = "langevin";
  static constexpr auto summary = "constant temperature, by friction and noise on each particle (BAOAB)";
  static constexpr bool is_heat_bath = true;
  enum Velocities { half_step, whole_step };

  double temperature, damping_time;
  int reported;
  Real loss, spread_of_unit_mass;
  PerParticle<double> heat;

  void parameters(auto& p) {
    p("temperature", temperature, non_negative);
    p("damping_time", damping_time, positive)
        .about("over which a free particle's velocity decays by a factor of e");
    p.choice("kinetic_energy", reported, {"half_step", "whole_step"})
        .default_to(half_step)
        .about("which velocities the log reports; at whole steps, stiff bonds read too cold");
  }

  void prepare(const Context& context) {
    loss = static_cast<Real>(-math::expm1(-context.dt / damping_time));
    // From the rounded loss, so that friction and noise balance exactly.
    spread_of_unit_mass =
        static_cast<Real>(math::sqrt(loss * (2 - double{loss}) * context.units.boltzmann * temperature));
  }

  // Between the two kicks, the velocities of a harmonic mode have the bath's temperature at any stable dt.
  bool reports_half_step() const { return reported == half_step; }

  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.drift(step.dt / 2);
    const Real kinetic_energy = p.kinetic_energy();
    const Vec3 change = spread_of_unit_mass / math::sqrt(p.mass()) * p.normal3(0) - loss * p.velocity;
    if (loss < engine::unbiased::small_share) {
      p.add_velocity(change);
    } else {
      p.velocity += change;
    }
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
    o("conserved_energy", thermo.total_energy + thermo.last_kick_energy - total_heat.total);
  }
};

}  // namespace perdure::library
