#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// An exponential repulsion with dispersion. Inside the top of its barrier it falls without end, so there it
// ends the run. The force is then an infinite repulsion, which a force_limit clamps to part the pair.
struct BornMayerHuggins {
  static constexpr auto name = "born_mayer_huggins";
  static constexpr auto summary = "U = a exp((sigma - r)/rho) - c/r^6 + d/r^8";
  static constexpr bool goes_with_ewald = true;
  static constexpr auto if_not_finite =
      "A pair has crossed the top of the repulsive barrier, and would collapse. Try a smaller dt, or first "
      "remove overlaps in a stage with `force_limit`";

  double rho, c, d;
  Real a, sigma;
  // c and d are taken in units of rho: a length to the eighth power would leave a float's range in metres.
  Real inverse_rho, rho2, reduced_c, reduced_d, barrier2;

  void shared_parameters(auto& p) {
    p("a", a, non_negative).about("strength of the repulsion");
    p("rho", rho, positive).about("decay length of the repulsion");
    p("c", c).about("factor of -1/r^6");
  }

  void parameters(auto& p) {
    shared_parameters(p);
    p("sigma", sigma).about("distance at which the repulsion is a");
    p("d", d).about("factor of 1/r^8; negative for an attraction");
  }

  void prepare() {
    inverse_rho = static_cast<Real>(1 / rho);
    rho2 = static_cast<Real>(rho * rho);
    reduced_c = static_cast<Real>(c / math::powi(rho, 6));
    reduced_d = static_cast<Real>(d / math::powi(rho, 8));
    const double barrier = a > 0 && (c > 0 || d < 0) ? find_barrier() : 0;
    barrier2 = static_cast<Real>(barrier * barrier);
  }

  // Going inwards, where repulsion first gives way to attraction; 0 if it never does. That lies within 9 rho,
  // where r^9 exp(-r/rho) is largest.
  double find_barrier() const {
    const auto repels = [&](double r) { return unguarded(static_cast<Real>(r * r)).force_over_r > 0; };
    double outer = 0;
    for (int step = 0; step < 64; ++step) {
      double inner = 9 * rho * math::powi(0.9, step);
      if (repels(inner)) {
        outer = inner;
      } else if (outer > 0) {
        for (int halving = 0; halving < 16; ++halving) {
          const double middle = (inner + outer) / 2;
          (repels(middle) ? outer : inner) = middle;
        }
        return inner;
      }
    }
    return 0;
  }

  HD PairTerm unguarded(Real r2) const {
    const Real r = math::sqrt(r2), inverse_r2 = math::reciprocal(r2);
    const Real repulsion = a * math::exp((sigma - r) * inverse_rho);
    const Real s2 = rho2 * inverse_r2, s6 = s2 * s2 * s2, eighth = reduced_d * s2;
    return {.energy = math::fma(s6, eighth - reduced_c, repulsion),
            .force_over_r =
                math::fma(s6, 8 * eighth - 6 * reduced_c, repulsion * (r * inverse_rho)) * inverse_r2};
  }

  HD PairTerm operator()(Real r2) const {
    const PairTerm term = unguarded(r2);
    return {.energy = r2 < barrier2 ? INFINITY : term.energy,
            .force_over_r = r2 < barrier2 ? INFINITY : term.force_over_r};
  }
};

// The same, with sigma and d left at zero.
struct Buckingham : BornMayerHuggins {
  static constexpr auto name = "buckingham";
  static constexpr auto summary = "U = a exp(-r/rho) - c/r^6";

  void parameters(auto& p) { shared_parameters(p); }
};

}  // namespace perdure::library
