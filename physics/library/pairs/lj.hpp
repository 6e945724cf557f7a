#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// The Lennard-Jones 12-6 potential.
struct LennardJones {
  static constexpr auto name = "lj";
  static constexpr auto summary = "U = 4 epsilon ((sigma/r)^12 - (sigma/r)^6)";
  static constexpr bool goes_with_ewald = true;

  Real epsilon, sigma;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("depth of the well");
    p("sigma", sigma, non_negative).mixed(Mix::as_length).about("distance at which U is zero");
  }

  HD PairTerm operator()(Real r2) const {
    const Real inverse_r2 = math::reciprocal(r2);
    const Real s2 = sigma * sigma * inverse_r2;
    const Real s6 = s2 * s2 * s2;
    return {.energy = 4 * epsilon * s6 * (s6 - 1),
            .force_over_r = inverse_r2 * s6 * math::fma(48 * epsilon, s6, -24 * epsilon)};
  }
};

}  // namespace perdure::library
