#pragma once

#include "physics/library/distance.hpp"

namespace perdure::library {

// Soft spheres that repel like springs while they overlap.
struct HarmonicCore {
  static constexpr auto name = "harmonic_core";
  static constexpr auto summary = "U = (epsilon/2) (1 - r/sigma)^2, for r < sigma";

  Real epsilon, sigma;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("twice the energy at r = 0");
    p("sigma", sigma, positive).mixed(Mix::as_length).about("distance of contact");
  }

  double default_cutoff() const { return sigma; }

  HD PairTerm operator()(Real r2) const {
    const Distance distance(r2);
    const Real inverse_sigma = math::reciprocal(sigma);
    const Real overlap = math::max(sigma - distance.r, Real{0}) * inverse_sigma;
    return {.energy = 0.5f * epsilon * overlap * overlap,
            .force_over_r = epsilon * inverse_sigma * overlap * distance.inverse};
  }
};

}  // namespace perdure::library
