#pragma once

#include "physics/library/bonded/degrees.hpp"

namespace perdure::library {

// One term of a cosine series in the dihedral angle.
struct PeriodicDihedral {
  static constexpr auto name = "periodic_dihedral";
  static constexpr auto summary = "U = k (1 + cos(n phi - phi0)), where phi is 0 for cis";

  double phi0;
  Real k, phase;
  int n;

  void parameters(auto& p) {
    p("k", k).about("half the height of the barrier");
    p("n", n, between(0, 100)).about("multiplicity");
    p("phi0", phi0, between(-360, 360)).default_to(0).about("phase, in degrees");
  }

  void prepare() { phase = radians(phi0); }

  HD AngleTerm operator()(Real phi) const {
    const auto multiplicity = static_cast<Real>(n);
    const Real angle = math::fma(multiplicity, phi, -phase);
    return {.energy = k * (1 + math::cos(angle)), .torque = k * multiplicity * math::sin(angle)};
  }
};

}  // namespace perdure::library
