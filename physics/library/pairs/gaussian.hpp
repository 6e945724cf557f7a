#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// The Gaussian core model.
struct Gaussian {
  static constexpr auto name = "gaussian";
  static constexpr auto summary = "U = epsilon exp(-r^2 / (2 sigma^2))";

  Real epsilon, sigma;
  Real inverse_variance;

  void parameters(auto& p) {
    p("epsilon", epsilon).mixed(Mix::as_energy).about("energy at r = 0");
    p("sigma", sigma, positive).mixed(Mix::as_length).about("width");
  }

  void prepare() { inverse_variance = static_cast<Real>(1 / (double{sigma} * sigma)); }

  HD PairTerm operator()(Real r2) const {
    const Real energy = epsilon * math::exp(-0.5f * inverse_variance * r2);
    return {.energy = energy, .force_over_r = energy * inverse_variance};
  }
};

}  // namespace perdure::library
