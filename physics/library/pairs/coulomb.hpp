#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// Coulomb's law, simply cut off.
struct Coulomb {
  static constexpr auto name = "coulomb";
  static constexpr auto summary = "U = C q1 q2 / (dielectric r), with the constant C of the config's units";
  static constexpr bool is_long_ranged = true;
  static constexpr bool is_symmetric = true;

  double dielectric;
  Real constant;

  void parameters(auto& p) {
    p("dielectric", dielectric, positive).default_to(1).about("relative permittivity");
  }

  void prepare(const Context& context) {
    constant = static_cast<Real>(context.units.coulomb_constant / dielectric);
  }

  HD Real strength(const Pair& pair) const { return constant * (pair.first.charge() * pair.second.charge()); }

  HD PairTerm operator()(const Pair& pair) const {
    const Real energy = strength(pair) / math::sqrt(pair.r2);
    return {.energy = energy, .force_over_r = energy * math::reciprocal(pair.r2)};
  }
};

}  // namespace perdure::library
