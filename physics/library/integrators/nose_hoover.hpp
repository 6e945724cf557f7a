#pragma once

#include <perdure/kernel.hpp>

#include "physics/library/integrators/maxwell.hpp"
#include "physics/library/integrators/nve.hpp"

namespace perdure::library {

// Martyna, Klein and Tuckerman's chain of thermostats (1992), with the masses kT tau^2 (dof, 1, 1, ...).
// Each momentum is kept in units of its own thermal spread, sqrt(mass kT). A chain in equilibrium so stays
// in equilibrium when a ramp or a new stage changes the temperature, the damping time or the group.
struct ThermostatChain {
  static constexpr int length_max = 10;

  double momenta[length_max];

  // `energy` is the kinetic energy that it acts on, in kT, and `time` is in damping times.
  // Returns the factor for the velocities.
  HD double advance(int length, double energy, double degrees_of_freedom, double time) {
    const double coupling = 1 / math::sqrt(degrees_of_freedom);
    // A link's drag comes from the next link, which does not change between the way down and the way up.
    double drags[length_max]{};
    const auto push = [&](int link, double scaled_energy) {
      const double force = link == 0 ? coupling * (2 * scaled_energy - degrees_of_freedom)
                                     : momenta[link - 1] * momenta[link - 1] - 1;
      momenta[link] = (momenta[link] * drags[link] + force * (time / 2)) * drags[link];
    };
    for (int link = length - 1; link >= 0; --link) {
      drags[link] = link + 1 < length ? math::exp(-momenta[link + 1] * time / 4) : 1;
      push(link, energy);
    }
    const double factor = math::exp(-coupling * momenta[0] * time);
    for (int link = 0; link < length; ++link) push(link, energy * factor * factor);
    return factor;
  }
};

// Velocity Verlet, between two half steps of a chain of thermostats.
struct NoseHoover : ConstantEnergy {
  static constexpr auto name = "nose_hoover";
  static constexpr auto summary = "constant temperature, by a Nose-Hoover chain";
  static constexpr bool removes_drift = true;

  double temperature, damping_time;
  int chain_length;
  StartFromRest from_rest;
  double half_step_in_damping_times;
  ThermostatChain chain;
  double heat;

  void parameters(auto& p) {
    p("temperature", temperature, positive);
    p("damping_time", damping_time, positive).about("the thermostat's time scale; about 100 steps");
    p("chain_length", chain_length, between(1, ThermostatChain::length_max)).default_to(3);
    from_rest.parameters(p);
  }

  void load(KernelSetup& setup) { from_rest.load(setup, temperature); }
  void prepare(const Context& context) { half_step_in_damping_times = context.dt / 2 / damping_time; }
  HD void before_enter(System& system) const { from_rest.before_enter(system); }
  HD void enter(Particle& p, const Step& step) const { from_rest.enter(p, step); }

  HD void begin_step(System& system) { half_step(system); }
  HD void end_step(System& system) { half_step(system); }

  HD void half_step(System& system) {
    const double kinetic = system.kinetic_energy();
    system.scale_velocities(chain.advance(chain_length, kinetic / thermal_energy(system),
                                          system.degrees_of_freedom, half_step_in_damping_times));
    heat += system.kinetic_energy() - kinetic;
  }
  HD double thermal_energy(const System& system) const { return system.units.boltzmann * temperature; }

  void state(auto& s) {
    s("chain", chain.momenta);
    s("heat", heat);
  }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy + thermo.last_kick_energy - heat);
  }
};

}  // namespace perdure::library
