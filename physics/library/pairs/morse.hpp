#pragma once

#include "physics/library/distance.hpp"

namespace perdure::library {

// Morse's potential.
struct Morse {
  static constexpr auto name = "morse";
  static constexpr auto summary = "U = epsilon (exp(-2 alpha (r - r0)) - 2 exp(-alpha (r - r0)))";

  Real epsilon, alpha, r0;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("depth of the well");
    p("alpha", alpha, positive).mixed(Mix::as_length).about("inverse width of the well");
    p("r0", r0, non_negative).mixed(Mix::as_length).about("distance of the minimum");
  }

  HD PairTerm operator()(Real r2) const {
    const Distance distance(r2);
    const Real decay = math::exp(alpha * (r0 - distance.r));
    return {.energy = epsilon * decay * (decay - 2),
            .force_over_r = 2 * alpha * epsilon * decay * (decay - 1) * distance.inverse};
  }
};

}  // namespace perdure::library
