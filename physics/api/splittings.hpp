#pragma once

#include "physics/api/kernel_setup.hpp"
#include "physics/api/particle.hpp"
#include "physics/api/state.hpp"

// Bases for integrators; users get them from <perdure/splittings.hpp>. Every pair loop is compiled with these
// hooks, so it can run them for any integrator that inherits them.
namespace perdure::engine {

// Half a kick, a drift, the forces, and half a kick.
struct VelocityVerlet {
  HD static void before_forces(Particle& p, const Step& step) {
    p.kick(step.dt / 2);
    p.drift(step.dt);
  }
  HD static void after_forces(Particle& p, const Step& step) { p.kick(step.dt / 2); }
};

// The same, with friction and noise in the middle of the drift (Leimkuhler and Matthews, 2013).
struct Baoab : VelocityVerlet {
  PerParticle<double> heat;  // that the bath has given each particle
  Real loss, spread_of_unit_mass;

  void state(auto& s) { s("heat", heat); }

  // For `prepare`.
  void set_bath(const Context& context, double temperature, double damping_time) {
    loss = static_cast<Real>(-math::expm1(-context.dt / damping_time));
    // From the rounded loss, so that friction and noise balance exactly.
    spread_of_unit_mass =
        static_cast<Real>(math::sqrt(loss * (2 - double{loss}) * context.units.boltzmann * temperature));
  }

  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.drift(step.dt / 2);
    exchange_heat(p, spread_of_unit_mass / math::sqrt(p.mass()) * p.normal3(0));
    p.drift(step.dt / 2);
  }

  HD void exchange_heat(Particle& p, Vec3 random_velocity) const {
    const Real kinetic_energy = p.kinetic_energy();
    const Vec3 change = random_velocity - loss * p.velocity;
    if (loss < unbiased::small_share) {
      p.add_velocity(change);
    } else {
      p.velocity += change;
    }
    heat[p] += p.kinetic_energy() - kinetic_energy;
  }
};

}  // namespace perdure::engine
