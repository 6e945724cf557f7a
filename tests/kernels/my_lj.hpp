// A user's copy of the built-in "lj", operation for operation.
#pragma once

#include <perdure/kernel.hpp>

using namespace perdure;

struct MyLennardJones {
  static constexpr auto name = "my_lj";
  Real epsilon, sigma;

  void parameters(auto& p) {
    p("epsilon", epsilon, non_negative);
    p("sigma", sigma, non_negative);
  }

  HD PairTerm operator()(Real r2) const {
    const Real inverse_r2 = math::reciprocal(r2);
    const Real s2 = sigma * sigma * inverse_r2;
    const Real s6 = s2 * s2 * s2;
    return {.energy = 4 * epsilon * s6 * (s6 - 1),
            .force_over_r = inverse_r2 * s6 * math::fma(48 * epsilon, s6, -24 * epsilon)};
  }
};

PERDURE_PAIR(MyLennardJones)
