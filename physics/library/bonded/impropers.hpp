#pragma once

#include "physics/library/bonded/periodic_dihedral.hpp"

namespace perdure::library {

// A spring on the dihedral angle of the four members.
struct HarmonicImproper {
  static constexpr auto name = "harmonic_improper";
  static constexpr auto summary = "U = (k/2) (phi - phi0)^2, the shorter way round";

  double phi0;
  Real k, rest;
  bool absolute;

  void parameters(auto& p) {
    p("k", k, non_negative).about("energy per radian^2; twice LAMMPS's K");
    p("phi0", phi0, between(-360, 360)).default_to(0).about("angle at rest, in degrees");
    p("absolute", absolute).default_to(0).about("if true, |phi| stands for phi, as in LAMMPS");
  }

  void prepare() { rest = radians(phi0); }

  HD AngleTerm operator()(Real phi) const {
    constexpr auto turn = static_cast<Real>(2 * math::pi);
    const Real sign = (absolute & (phi < 0)) ? -1 : 1;
    const Real offset = sign * phi - rest;
    const Real twist = math::fma(absolute ? 0 : -turn, math::rint(offset * (1 / turn)), offset);
    return {.energy = 0.5f * k * twist * twist, .torque = -k * twist * sign};
  }
};

struct PeriodicImproper : PeriodicDihedral {
  static constexpr auto name = "periodic_improper";
};

}  // namespace perdure::library
