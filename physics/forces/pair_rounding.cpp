#include "physics/forces/pair_rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "physics/loops/pair_totals.hpp"

namespace perdure::engine {
namespace {

// A power of two above this share of a histogram's values.
double quantile(std::span<const std::uint32_t> histogram, double share) {
  double left = share * std::accumulate(histogram.begin(), histogram.end(), 0.);
  std::size_t exponent = 0;
  while ((left -= histogram[exponent]) > 0) ++exponent;
  return std::ldexp(1., static_cast<int>(exponent) - 126);
}

Real bounded_scale(double scale) {
  return static_cast<Real>(std::clamp<double>(scale, PairTotals::scale_min, PairTotals::scale_max));
}

}  // namespace

// Forces change most just after a stage begins, as when a lattice melts.
std::int64_t PairRounding::next_update(std::int64_t step, std::int64_t stage_start) {
  const std::int64_t regular = (step / 1000 + 1) * 1000;
  for (const std::int64_t early : {stage_start + 10, stage_start + 100}) {
    if (step < early) return std::min(early, regular);
  }
  return regular;
}

// Odd, so that it does not keep to one place of a unit cell.
std::uint32_t PairRounding::sample_interval(std::uint32_t particles) { return particles / 4096 | 1; }

void PairRounding::update(const PairLaunch::Statistics& statistics, std::uint32_t particles, const Box& box,
                          double shortest_cutoff) {
  // In a soft liquid a few pairs are always near, and come to no harm. In a gas, none may have met yet.
  const double expected = statistics.pairs == 0 ? shortest_cutoff / 16 : shortest_cutoff;
  const bool is_coarse = statistics.near > particles / 1000 || statistics.very_near > 0 ||
                         expected < PairLaunch::Statistics::near_steps * Geometry::resolution(box);
  reads_fine_bits = is_coarse ? 1 : 0;
  if (statistics.pairs == 0) return;
  // Four times the bound of nearly all particles still fits in 32 bits.
  scale = bounded_scale(0x1p29 / quantile(statistics.bounds, 0.999));
  // With few digits, so that it seldom changes, and the GPU's graphs with it.
  const double mean = static_cast<double>(statistics.pairs2) / static_cast<double>(statistics.pairs);
  const double unit = power_of_two_below(static_cast<Real>(mean)) / 4;
  neighbors = static_cast<Real>(std::ceil(mean / unit) * unit);
}

void PairRounding::apply_to(PairLaunch& launch, double longest_cutoff, bool has_one_type,
                            double negligible_force) const {
  launch.longest_cutoff = static_cast<Real>(longest_cutoff);
  launch.inverse_cutoff = 1 / launch.longest_cutoff;
  const double per_length = 1 / power_of_two_below(launch.longest_cutoff);
  launch.force_scale = scale;
  launch.energy_scale = bounded_scale(0x1p14 * scale * per_length);
  // Each neighbour adds an error. The mean count holds for one type only: a rare type may have many more.
  launch.bound_min = std::clamp(0x1p17f * (neighbors + 3), has_one_type ? 0 : 0x1p23f, 0x1p25f);
  launch.few_quanta = 1U << 16;
  // A protein has thousands of weakly charged atoms, whose second pass would gain nothing beside a mesh.
  if (reads_fine_bits == 0 && scale * negligible_force >= 1)
    launch.bound_min = 0x1p15f, launch.few_quanta = 0;
  launch.magnitude_start = static_cast<Real>(0x1p31 * per_length);
  launch.reads_fine_bits = reads_fine_bits != 0;
}

}  // namespace perdure::engine
