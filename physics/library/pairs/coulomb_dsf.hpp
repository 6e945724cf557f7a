#pragma once

#include "physics/library/pairs/coulomb.hpp"

namespace perdure::library {

// Fennell and Gezelter's damped shifted force (2006), without its constant self energy.
struct CoulombDsf : Coulomb {
  static constexpr auto name = "coulomb_dsf";
  static constexpr auto summary =
      "U = C q1 q2 erfc(alpha r) / (dielectric r), shifted so that U and the force vanish at the cutoff";
  static constexpr bool is_long_ranged = false;

  Real alpha;
  Real alpha2, cutoff, energy_at_cutoff, force_at_cutoff;

  void parameters(auto& p) {
    Coulomb::parameters(p);
    p("alpha", alpha, non_negative).about("inverse damping length");
  }

  void prepare(const Context& context) {
    Coulomb::prepare(context);
    cutoff = static_cast<Real>(context.cutoff);
    alpha2 = alpha * alpha;
    const Damped there = damped(cutoff * cutoff);
    energy_at_cutoff = there.energy;
    force_at_cutoff = there.force;
  }

  // erfc(x) exp(x^2), so that the energy and the force share one exponential. It is a least-squares fit for x
  // from 0 to 10, with a relative error of 5e-8 before rounding.
  HD static Real scaled_erfc(Real x) {
    const Real u = math::reciprocal(math::fma(0.5f, x, 1.f));
    Real sum = -6.01087064e-02f;
    const auto next = [&](Real coefficient) { sum = math::fma(sum, u, coefficient); };
    next(2.89446115e-01f), next(-4.96829569e-01f), next(2.88515151e-01f), next(-3.33990194e-02f);
    next(2.05360427e-01f), next(2.42479384e-01f), next(2.82453835e-01f), next(2.82082349e-01f);
    return sum * u;
  }

  struct Damped {
    Real r, inverse_r, energy, force;
  };
  HD Damped damped(Real r2) const {
    constexpr Real two_over_root_pi = 1.1283791671f;
    const Real r = math::sqrt(r2), inverse_r = math::reciprocal(r);
    const Real screening = math::exp(-alpha2 * r2) * inverse_r, scaled = scaled_erfc(alpha * r);
    return {r, inverse_r, screening * scaled,
            screening * math::fma(scaled, inverse_r, two_over_root_pi * alpha)};
  }

  HD PairTerm operator()(const Pair& pair) const {
    const Damped term = damped(pair.r2);
    return {.energy = strength(pair) * (term.energy - energy_at_cutoff + force_at_cutoff * (term.r - cutoff)),
            .force_over_r = strength(pair) * (term.force - force_at_cutoff) * term.inverse_r};
  }
};

}  // namespace perdure::library
