#pragma once

#include "physics/library/pairs/coulomb.hpp"

namespace perdure::library {

// Coulomb's law within a sphere, beyond which lies a uniform dielectric.
struct ReactionField : Coulomb {
  static constexpr auto name = "reaction_field";
  static constexpr auto summary =
      "U = C q1 q2 (1/r + b r^2 / cutoff^3 - (1 + b) / cutoff) / dielectric, where b = (outer_dielectric - "
      "dielectric) / (2 outer_dielectric + dielectric)";
  static constexpr bool is_long_ranged = false;

  double outer_dielectric;
  Real inverse_cutoff, inverse_cutoff2, response;

  void parameters(auto& p) {
    Coulomb::parameters(p);
    p("outer_dielectric", outer_dielectric, non_negative)
        .about("relative permittivity beyond the cutoff; 0 stands for a conductor");
  }

  void prepare(const Context& context) {
    Coulomb::prepare(context);
    const double b =
        outer_dielectric == 0 ? 0.5 : (outer_dielectric - dielectric) / (2 * outer_dielectric + dielectric);
    inverse_cutoff = static_cast<Real>(1 / context.cutoff);
    inverse_cutoff2 = static_cast<Real>(1 / (context.cutoff * context.cutoff));
    response = static_cast<Real>(b / context.cutoff);
  }

  HD PairTerm operator()(const Pair& pair) const {
    const Real inverse_r = math::reciprocal(math::sqrt(pair.r2)), share2 = pair.r2 * inverse_cutoff2;
    return {.energy = strength(pair) * math::fma(response, share2 - 1, inverse_r - inverse_cutoff),
            .force_over_r =
                strength(pair) * math::fma(-2 * response, share2, inverse_r) * (inverse_r * inverse_r)};
  }
};

}  // namespace perdure::library
