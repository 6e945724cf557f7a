#include "physics/mesh/accuracy.hpp"

#include <initializer_list>

#include "runtime/exact/math.hpp"

namespace perdure::engine::mesh {
namespace {

// A spline gives a wave k the aliases k + 2 pi m / h, of the amplitudes (k h / (k h + 2 pi m))^order. They
// disturb the force between two charges, and give each charge a force on itself. Both are integrated over the
// waves, along one axis and across it; the three axes add up. Lengths are in 1 / alpha.
double mesh_error(double h, int order, const ChargeStatistics& charges) {
  constexpr int steps = 48;
  constexpr double step = 10. / steps;
  const double period = 2 * math::pi / h;
  double between = 0, on_itself = 0;
  for (int i = 0; i < steps; ++i) {
    const double along = (i + 0.5) * step;
    const auto alias = [&](int m) { return math::powi(along / (along + m * period), order); };
    const bool is_held = 2 * along < period;
    double sum = 0, squares = 0, shifted = 0;
    for (const int m : {-2, -1, 1, 2}) {
      if (!is_held) break;
      sum += alias(m), squares += alias(m) * alias(m);
      shifted += math::powi(alias(m) * (along + m * period), 2);
    }
    for (int j = 0; j < steps; ++j) {
      const double across = (j + 0.5) * step, k2 = along * along + across * across;
      const double weight = across * step * step / (2 * math::pi * math::pi);
      const double green = 4 * math::pi * math::exp(-k2 / 4) / k2;
      const double lost = is_held ? squares * (k2 + across * across) + shifted + 8 * sum * sum * k2 : k2;
      between += 3 * weight * green * green * lost;
      if (is_held) on_itself += weight * green * period * (alias(1) + alias(-1));
    }
  }
  const double d = charges.spacing;
  return d * d * math::sqrt(between / (d * d * d) + 1.5 * charges.kurtosis * on_itself * on_itself);
}

}  // namespace

// From Kolafa and Perram's estimate (1992).
double alpha_for(double error, double cutoff, const ChargeStatistics& charges) {
  return math::sqrt(math::max(math::log(2 * math::sqrt(charges.spacing / cutoff) / error), 2.)) / cutoff;
}

double mesh_spacing_for(double error, double alpha, int order, const ChargeStatistics& charges) {
  double fine = 1e-3, coarse = 1;
  for (int halving = 0; halving < 12; ++halving) {
    const double middle = math::sqrt(fine * coarse);
    (mesh_error(middle, order, {alpha * charges.spacing, charges.kurtosis}) <= error ? fine : coarse) =
        middle;
  }
  return fine / alpha;
}

}  // namespace perdure::engine::mesh
