#pragma once

#include <perdure/splittings.hpp>

namespace perdure::library {

// Langevin dynamics, by the BAOAB splitting.
struct Langevin : splittings::Baoab {
  static constexpr auto name = "langevin";
  static constexpr auto summary = "constant temperature, by friction and noise on each particle (BAOAB)";
  static constexpr bool is_heat_bath = true;
  enum Velocities { half_step, whole_step };

  double temperature, damping_time;
  int reported;
  Sum total_heat;

  void parameters(auto& p) {
    p("temperature", temperature, non_negative);
    p("damping_time", damping_time, positive)
        .about("over which a free particle's velocity decays by a factor of e");
    p.choice("kinetic_energy", reported, {"half_step", "whole_step"})
        .default_to(half_step)
        .about("which velocities the log reports; at whole steps, stiff bonds read too cold");
  }

  void prepare(const Context& context) { set_bath(context, temperature, damping_time); }

  // Between the two kicks, the velocities of a harmonic mode have the bath's temperature at any stable dt.
  bool reports_half_step() const { return reported == half_step; }

  void state(auto& s) {
    Baoab::state(s);
    s("total_heat", total_heat);
  }
  HD void measure(const Particle& p, Sums& sums) const { sums.add(total_heat, static_cast<Real>(heat[p])); }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy + thermo.last_kick_energy - total_heat.total);
  }
};

}  // namespace perdure::library
