#pragma once

#include "physics/library/distance.hpp"

namespace perdure::library {

// Dissipative particle dynamics, after Groot and Warren (1997). It is its own thermostat.
struct Dpd {
  static constexpr auto name = "dpd";
  static constexpr auto summary =
      "U = (a cutoff/2) w^2 with w = 1 - r/cutoff, plus friction gamma w^2 and its noise; run it under nve";

  Real a, gamma, temperature;
  bool balances_weights;
  Real cutoff, inverse_cutoff, noise_width;

  void parameters(auto& p) {
    p("a", a).about("conservative force at r = 0");
    p("gamma", gamma, non_negative).about("friction at r = 0, a force per velocity");
    p("temperature", temperature, non_negative);
    p("balance_weights", balances_weights)
        .default_to(1)
        .about("if false, a bonded weight scales the noise in full, and so cools");
  }

  void prepare(const Context& context) {
    cutoff = static_cast<Real>(context.cutoff);
    inverse_cutoff = static_cast<Real>(1 / context.cutoff);
    // Uniform noise of width sqrt(12) has variance 1, and is cheaper than normal noise.
    const double impulse_variance = 2. * gamma * context.units.boltzmann * temperature;
    noise_width = context.dt > 0 ? static_cast<Real>(math::sqrt(12 * impulse_variance / context.dt)) : 0;
  }

  HD PairTerm operator()(const Pair& pair) const {
    const Distance distance(pair.r2);
    const Real w = (cutoff - distance.r) * inverse_cutoff;
    const Real radial_speed =
        dot(pair.first.velocity() - pair.second.velocity(), pair.separation) * distance.inverse;
    Real noise = noise_width * (pair.noise().uniform(0) - 0.5f);
    // A weight scales the friction, and so the noise's variance.
    if (pair.weight != 1 && balances_weights) noise /= math::sqrt(pair.weight);
    return {.energy = 0.5f * a * cutoff * w * w,
            .force_over_r = w * (a - gamma * w * radial_speed + noise) * distance.inverse};
  }
};

}  // namespace perdure::library
