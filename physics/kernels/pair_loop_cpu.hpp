#pragma once

#include <algorithm>

#include "physics/kernels/pair_terms.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::cpu {

// Laid out for the compiler to vectorise. `plain` is one type in a box without tilt, with no force shift.
template <class K, bool plain>
NarrowTotals narrow_totals(const ForceJob& job, const PairLaunch& launch, const Metric metric,
                           std::uint32_t slot) {
  constexpr std::uint32_t chunk = 128;
  constexpr std::uint32_t width = 8;
  const Site* sites = job.particles.sites;
  const Site site = sites[slot];
  const Entry<K> only = job.entry<K>(0);
  const Entry<K>* row = &job.entry<K>(site.type * launch.types);
  const Shift shift = plain ? Shift::none : launch.shift;
  const Real force_scale = job.force_scale;
  const std::uint32_t count = launch.list.counts[slot];

  std::uint32_t x = 0, y = 0, z = 0;  // NOLINT(readability-isolate-declaration)
  Real bound = 0;
  for (std::uint32_t first = 0; first < count; first += chunk) {
    const std::uint32_t size = std::min(chunk, count - first);
    const std::uint32_t padded = (size + width - 1) / width * width;
    const std::uint32_t* listed = &launch.list.at(slot, first);
    alignas(32) std::uint32_t others[chunk];
    alignas(32) Site near[chunk];
    for (std::uint32_t k = 0; k < size; ++k) near[k] = sites[others[k] = listed[k]];
    for (std::uint32_t k = size; k < padded; ++k) near[k] = sites[others[k] = slot];

#pragma omp simd reduction(+ : x, y, z, bound)
    for (std::uint32_t k = 0; k < padded; ++k) {
      const auto [dx, dy, dz] = metric.separation<!plain>(site, near[k]);
      const Real r2 = dot(Vec3{dx, dy, dz}, Vec3{dx, dy, dz});
      const Real force_over_r =
          narrow_force_over_r(plain ? only : row[near[k].type], r2, others[k] != slot, shift, force_scale);
      bound += math::abs(force_over_r);
      // Out of range, the totals are not exact and go unused; but the conversion must stay defined.
      const Real safe = math::abs(force_over_r) * launch.longest_cutoff < 0.99f * 0x1p31f ? force_over_r : 0;
      x += static_cast<std::uint32_t>(round32(safe * dx));
      y += static_cast<std::uint32_t>(round32(safe * dy));
      z += static_cast<std::uint32_t>(round32(safe * dz));
    }
  }
  return {x, y, z, bound};
}

template <class K, PairPath path>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& launch) {
  constexpr bool measure = path == PairPath::measured;
  if (heed_staleness(job, launch, true)) return;
  launch_ranges(device, K::name, job.particles.count, [&](std::uint32_t begin, std::uint32_t end) {
    const Metric metric = job.particles.geometry->to_length;
    std::uint32_t checksum = 0;
    for (std::uint32_t slot = begin; slot < end; ++slot) {
      PairTotals totals;
      bool done = false;
      if constexpr (is_narrow(path)) {
        const NarrowTotals narrow = narrow_totals<K, path == PairPath::plain>(job, launch, metric, slot);
        done = narrow.is_exact(launch.longest_cutoff);
        if (done) totals.force = narrow.force();
      }
      const Site site = job.particles.sites[slot];
      for (std::uint32_t k = 0; !done && k < launch.list.counts[slot]; ++k) {
        add_pair<K, measure>(job, launch, metric, slot, site, launch.list.at(slot, k), totals);
      }
      checksum += store_totals<K, measure>(job, launch, slot, totals);
    }
    atomic_add(job.report.status->force_checksum, checksum);
  });
}

}  // namespace perdure::cpu
