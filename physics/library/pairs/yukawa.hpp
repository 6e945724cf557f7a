#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// A screened Coulomb potential.
struct Yukawa {
  static constexpr auto name = "yukawa";
  static constexpr auto summary = "U = a exp(-kappa r) / r";

  Real a, kappa;

  void parameters(auto& p) {
    p("a", a).about("strength, an energy times a length");
    p("kappa", kappa, non_negative).about("inverse screening length");
  }

  HD PairTerm operator()(Real r2) const {
    const Real r = math::sqrt(r2);
    const Real inverse_r = math::reciprocal(r);
    const Real energy = a * math::exp(-kappa * r) * inverse_r;
    return {.energy = energy, .force_over_r = energy * (kappa + inverse_r) * inverse_r};
  }
};

}  // namespace perdure::library
