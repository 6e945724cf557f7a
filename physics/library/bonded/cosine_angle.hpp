#pragma once

#include "physics/library/bonded/degrees.hpp"

namespace perdure::library {

// The bending energy of a worm-like chain.
struct CosineAngle {
  static constexpr auto name = "cosine_angle";
  static constexpr auto summary = "U = k (1 - cos(theta - theta0)), which by default is k (1 + cos theta)";

  double theta0;
  Real k, rest;

  void parameters(auto& p) {
    p("k", k).about("bending energy");
    p("theta0", theta0, between(0, 180)).default_to(180).about("angle at rest, in degrees");
  }

  void prepare() { rest = radians(theta0); }

  HD AngleTerm operator()(Real theta) const {
    const Real half_sine = math::sin(0.5f * (theta - rest));  // 1 - cos would lose its digits near rest
    return {.energy = 2 * k * half_sine * half_sine, .torque = -k * math::sin(theta - rest)};
  }
};

}  // namespace perdure::library
