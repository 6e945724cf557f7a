#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// The Lennard-Jones potential with any two exponents.
struct Mie {
  static constexpr auto name = "mie";
  static constexpr auto summary = "U = n/(n - m) (n/m)^(m/(n - m)) epsilon ((sigma/r)^n - (sigma/r)^m)";

  Real epsilon, sigma, n, m;
  Real strength;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative).mixed(Mix::as_energy).about("depth of the well");
    p("sigma", sigma, positive).mixed(Mix::as_length).about("distance at which U is zero");
    p("n", n, positive).default_to(12).mixed(Mix::as_length).about("repulsive exponent");
    p("m", m, positive).default_to(6).mixed(Mix::as_length).about("attractive exponent");
  }

  void load(KernelSetup& setup) const {
    if (n <= m) setup.owner.refuse(setup.subject + " needs an exponent n above m");
  }

  void prepare() {
    const double gap = double{n} - m;
    strength = static_cast<Real>(n / gap * epsilon * math::pow(double{n} / m, m / gap));
  }

  HD PairTerm operator()(Real r2) const {
    const Real inverse_r2 = math::reciprocal(r2);
    const Real log_ratio = 0.5f * math::log(sigma * sigma * inverse_r2);
    const Real repulsion = strength * math::exp(n * log_ratio);
    const Real attraction = strength * math::exp(m * log_ratio);
    return {.energy = repulsion - attraction, .force_over_r = (n * repulsion - m * attraction) * inverse_r2};
  }
};

}  // namespace perdure::library
