#include "physics/forces/pair_tail.hpp"

namespace perdure::engine {
namespace {

double shell(double r, int dimensions) { return dimensions == 2 ? 2 * math::pi * r : 4 * math::pi * r * r; }

}  // namespace

// The integrals of U and of r F / d, by two-point Gauss rules: beyond the cutoff in u = cutoff / r.
Tail tail_of(const RadialPotential& potential, double cutoff, int dimensions, const PairSwitch& switching,
             double switch_from) {
  constexpr int intervals = 128;
  Tail sum;
  const auto add = [&](double r, double weight, AngleTerm term) {
    sum.energy += weight * term.energy;
    sum.virial += weight * r * term.torque / dimensions;
  };
  for (int point = 0; point < 2 * intervals; ++point) {
    const int interval = point / 2;
    const double u = (interval + 0.5 + (point % 2 - 0.5) / math::sqrt(3.)) / intervals;
    const double far = cutoff / u;
    add(far, shell(far, dimensions) * far / u / (2 * intervals), potential(far));
    if (!switching.is_on()) continue;

    const auto r = static_cast<Real>(switch_from + u * (cutoff - switch_from));
    const AngleTerm whole = potential(r);
    const PairTerm kept = switching.applied_to({whole.energy, whole.torque / r}, r * r);
    add(r, shell(r, dimensions) * (cutoff - switch_from) / (2 * intervals),
        {whole.energy - kept.energy, whole.torque - r * kept.force_over_r});
  }
  return sum;
}

// Over four doublings of the distance, U r^d must at least halve.
bool has_finite_tail(const RadialPotential& potential, double cutoff, int dimensions) {
  const auto weight = [&](double r) { return math::abs(potential(r).energy) * shell(r, dimensions) * r; };
  return weight(256 * cutoff) <= weight(16 * cutoff) / 2;
}

}  // namespace perdure::engine
