#include "physics/forces/radial_potential.hpp"

#include <algorithm>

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

double typical_force_of(const RadialPotential& potential, double cutoff, double spacing) {
  constexpr int samples = 32;
  const auto repulsion = [&](double r) {
    const double force = potential(r).torque;
    return math::is_finite(force) ? force : 0;
  };
  // A kernel may end short of its cutoff.
  double range = cutoff;
  for (int k = 0; k < 4 * samples && repulsion(0.97 * range) == 0; ++k) range *= 0.97;

  const double nearest = std::min(0.9 * range, 1.15 * spacing);
  double outer = 0;
  double attraction = 0;
  for (int k = 0; k < samples; ++k) {
    const double force = repulsion(nearest + (range - nearest) * k / samples);
    outer = std::max(outer, force);
    attraction = std::max(attraction, -force);
    if (k >= samples / 3) attraction = std::max(attraction, -repulsion(nearest * (k + 1) / samples));
  }
  // Particles much larger than the spacing never come that near, so deep in a core the force is no guide.
  const bool has_core = attraction > 0 || !(repulsion(range / 8) < 2 * repulsion(1.1 * range / 8));
  if (has_core) outer = std::min(outer, 16 * std::max(attraction, repulsion(0.9 * range)));
  return std::max(outer, attraction);
}

}  // namespace perdure::engine
