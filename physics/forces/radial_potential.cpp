#include "physics/forces/radial_potential.hpp"

#include <algorithm>
#include <array>

namespace perdure::engine {
namespace {

double shell(double r, int dimensions) { return dimensions == 2 ? 2 * math::pi * r : 4 * math::pi * r * r; }

Tail operator+(Tail a, Tail b) { return {a.energy + b.energy, a.virial + b.virial}; }
Tail operator*(double factor, Tail tail) { return {factor * tail.energy, factor * tail.virial}; }

using Density = std::function<Tail(double)>;

struct Panel {
  double from, width;
  Tail first, middle, last;

  Tail simpson() const { return width / 6 * (first + 4 * middle + last); }
};

// Halves a panel for as long as that changes the energy, as it does around a jump.
Tail refined(const Density& density, const Panel& panel, double tolerance, int depth) {
  const double half = panel.width / 2;
  const Panel low{panel.from, half, panel.first, density(panel.from + half / 2), panel.middle};
  const Panel high{panel.from + half, half, panel.middle, density(panel.from + 1.5 * half), panel.last};
  const Tail finer = low.simpson() + high.simpson(), change = finer + -1 * panel.simpson();
  if (depth == 0 || !(math::abs(change.energy) > tolerance)) return finer + 1. / 15 * change;
  return refined(density, low, tolerance, depth - 1) + refined(density, high, tolerance, depth - 1);
}

Tail integral(const Density& density, double from, double to) {
  std::array<Panel, 48> panels{};
  const double width = (to - from) / panels.size();
  double size = 0;
  Tail edge = density(from);
  for (std::size_t k = 0; k < panels.size(); ++k) {
    const double start = from + static_cast<double>(k) * width;
    panels[k] = {start, width, edge, density(start + width / 2), density(start + width)};
    edge = panels[k].last;
    size += width * (math::abs(panels[k].first.energy) + math::abs(edge.energy)) / 2;
  }
  Tail sum;
  for (const Panel& panel : panels) sum = sum + refined(density, panel, 2e-7 * size, 20);
  return sum;
}

}  // namespace

// The integrals of U and of r F / d. Beyond the cutoff they are taken in u, where r is cutoff / u^4. From 256
// cutoffs on, where a kernel's floats may overflow, U counts as a power of r.
Tail tail_of(const RadialPotential& potential, double cutoff, int dimensions, const PairSwitch& switching,
             double switch_from) {
  const auto weighted = [&](double r, double weight, AngleTerm term) {
    return Tail{weight * term.energy, weight * r * term.torque / dimensions};
  };
  const auto beyond = [&](double u) {
    const double r = cutoff / (u * u * u * u);
    return weighted(r, shell(r, dimensions) * 4 * r / u, potential(r));
  };
  const auto switched_off = [&](double u) {
    const auto r = static_cast<Real>(switch_from + u * (cutoff - switch_from));
    const AngleTerm whole = potential(r);
    const PairTerm kept = switching.applied_to({whole.energy, whole.torque / r}, r * r);
    return weighted(r, shell(r, dimensions) * (cutoff - switch_from),
                    {whole.energy - kept.energy, whole.torque - r * kept.force_over_r});
  };
  const double far = 256 * cutoff;
  const AngleTerm last = potential(far);
  const double power = last.energy != 0 ? far * last.torque / last.energy : 0;
  const Tail rest =
      power > dimensions ? weighted(far, shell(far, dimensions) * far / (power - dimensions), last) : Tail{};
  // A switch may begin at r = 0.
  return rest + integral(beyond, 0.25, 1) + (switching.is_on() ? integral(switched_off, 1e-6, 1) : Tail{});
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
