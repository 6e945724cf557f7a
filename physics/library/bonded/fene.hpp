#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// The finitely extensible spring, without a repulsive part: Kremer and Grest's model adds wca between all
// beads.
struct Fene {
  static constexpr auto name = "fene";
  static constexpr auto summary = "U = -(k/2) r_max^2 log(1 - (r/r_max)^2), with no repulsive part";
  static constexpr auto if_not_finite =
      "A bond has reached r_max. Try a smaller dt, or first relax the bonds in a stage with `force_limit`";

  Real k, r_max;
  Real inverse_r_max2;

  void parameters(auto& p) {
    p("k", k, non_negative).about("stiffness at small lengths");
    p("r_max", r_max, positive).about("the length at which U diverges, often written R0");
  }

  void prepare() { inverse_r_max2 = static_cast<Real>(1 / (double{r_max} * r_max)); }

  HD PairTerm operator()(Real r2) const {
    const Real slack = math::fma(-r2, inverse_r_max2, Real{1});
    // The force keeps its sign, so that a force_limit can clamp it.
    if (slack <= 0) return {.energy = INFINITY, .force_over_r = -INFINITY};
    return {.energy = -0.5f * k * r_max * r_max * math::log(slack),
            .force_over_r = -k * math::reciprocal(slack)};
  }
};

}  // namespace perdure::library
