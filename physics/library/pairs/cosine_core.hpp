#pragma once

#include "physics/library/distance.hpp"

namespace perdure::library {

// A soft repulsion that stays finite at r = 0, for pushing overlapping particles apart.
struct CosineCore {
  static constexpr auto name = "cosine_core";
  static constexpr auto summary = "U = a (1 + cos(pi r / cutoff))";

  Real a;
  Real wavenumber;

  void parameters(auto& p) {
    p("a", a, non_negative).mixed(Mix::as_energy).about("half the energy at r = 0");
  }

  void prepare(const Context& context) { wavenumber = static_cast<Real>(math::pi / context.cutoff); }

  HD PairTerm operator()(Real r2) const {
    const Distance distance(r2);
    const Real phase = wavenumber * distance.r;
    return {.energy = a * (1 + math::cos(phase)),
            .force_over_r = a * wavenumber * math::sin(phase) * distance.inverse};
  }
};

}  // namespace perdure::library
