#include <perdure/kernel.hpp>

using namespace perdure;

struct Yukawa {
  static constexpr auto name = "my_yukawa";
  static constexpr auto summary = "U = a exp(-kappa r) / r";
  Real a, kappa;

  void parameters(auto& p) {
    p("a", a).about("strength, in energy times length");
    p("kappa", kappa, non_negative).default_to(1).about("inverse screening length");
  }

  HD PairTerm operator()(Real r2) const {
    const Real r = math::sqrt(r2);
    const Real u = a * math::exp(-kappa * r) / r;
    return {.energy = u, .force_over_r = u * (1 + kappa * r) / r2};
  }
};

PERDURE_PAIR(Yukawa)
