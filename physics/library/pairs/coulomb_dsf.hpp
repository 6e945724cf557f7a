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
  Real cutoff, energy_at_cutoff, force_at_cutoff;

  void parameters(auto& p) {
    Coulomb::parameters(p);
    p("alpha", alpha, non_negative).about("inverse damping length");
  }

  void prepare(const Context& context) {
    Coulomb::prepare(context);
    cutoff = static_cast<Real>(context.cutoff);
    const PairTerm there = damped(cutoff);
    energy_at_cutoff = there.energy;
    force_at_cutoff = there.force_over_r * cutoff;
  }

  HD PairTerm damped(Real r) const {
    constexpr Real two_over_root_pi = 1.1283791671f;
    const Real x = alpha * r;
    const Real inverse_r = math::reciprocal(r);
    const Real energy = math::erfc(x) * inverse_r;
    return {energy, (energy + two_over_root_pi * alpha * math::exp(-x * x)) * inverse_r * inverse_r};
  }

  HD PairTerm operator()(const Pair& pair) const {
    const Real r = math::sqrt(pair.r2);
    const PairTerm term = damped(r);
    return {.energy = strength(pair) * (term.energy - energy_at_cutoff + force_at_cutoff * (r - cutoff)),
            .force_over_r = strength(pair) * (term.force_over_r - force_at_cutoff * math::reciprocal(r))};
  }
};

}  // namespace perdure::library
