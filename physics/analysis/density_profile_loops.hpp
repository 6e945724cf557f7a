#pragma once

#include "physics/analysis/histogram.hpp"
#include "physics/analysis/members.hpp"

namespace perdure {

// Into [slab][species].
struct CountInSlabs {
  static constexpr auto name = "density profile: count";
  ParticleArrays particles;
  Members members;
  Histogram histogram;
  int axis;
  std::uint32_t slabs, slabs_in_period;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t place = members.place_of(particles, slot);
    if (place == Members::outside) return;
    const std::uint64_t fraction = particles.sites[slot][axis];
    const std::uint32_t slab =
        math::min(static_cast<std::uint32_t>(fraction * slabs_in_period >> 32), slabs - 1);
    atomic_add(&histogram.copy_for(slot)[slab * members.species + members.species_at(place)], 1);
  }
};

// A slab's totals are the density of each species, then its middle.
struct AddSlabCounts {
  static constexpr auto name = "density profile: add";
  Histogram histogram;
  std::uint32_t species;
  double start, thickness, slab_volume;
  double* totals;

  HD void operator()(std::uint32_t i) const {
    const std::uint32_t slab = i / species;
    double* row = totals + std::size_t{slab} * (species + 1);
    row[i % species] += histogram.take(i) / slab_volume;
    if (i % species == 0) row[species] += start + (slab + 0.5) * thickness;
  }
};

}  // namespace perdure
