#pragma once

#include "physics/library/bonded/degrees.hpp"

namespace perdure::library {

// A spring on the angle between two bonds.
struct HarmonicAngle {
  static constexpr auto name = "harmonic_angle";
  static constexpr auto summary = "U = (k/2) (theta - theta0)^2";

  double theta0;
  Real k, rest;

  void parameters(auto& p) {
    p("k", k, non_negative).about("energy per radian^2; twice LAMMPS's K");
    p("theta0", theta0, between(0, 180)).about("angle at rest, in degrees");
  }

  void prepare() { rest = radians(theta0); }

  HD AngleTerm operator()(Real theta) const {
    const Real bend = theta - rest;
    return {.energy = 0.5f * k * bend * bend, .torque = -k * bend};
  }
};

}  // namespace perdure::library
