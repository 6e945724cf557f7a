#pragma once

#include <cstdint>

#include "physics/particles/particle_arrays.hpp"

namespace perdure::engine {

// The particles of an analysis, on the device. Each has a `place`, an index among the members that never
// changes. Those of one species (a type, or all members if types are not told apart) have consecutive places.
struct Members {
  static constexpr std::uint32_t species_max = 16, outside = ~0U;

  const std::uint32_t* places = nullptr;  // by id_index
  std::uint32_t species = 1;
  std::uint32_t starts[species_max + 1]{};

  HD std::uint32_t count() const { return starts[species]; }
  HD std::uint32_t count(std::uint32_t one) const { return starts[one + 1] - starts[one]; }
  HD std::uint32_t place_of(const ParticleArrays& particles, std::uint32_t slot) const {
    return places[particles.tags[slot].id_index];
  }
  HD std::uint32_t species_at(std::uint32_t place) const {
    std::uint32_t one = 0;
    while (place >= starts[one + 1]) ++one;
    return one;
  }

  // The number of unordered pairs of species, and the index of one.
  HD std::uint32_t pairs() const { return species * (species + 1) / 2; }
  HD static std::uint32_t pair_of(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t high = math::max(a, b);
    return high * (high + 1) / 2 + math::min(a, b);
  }
};

}  // namespace perdure::engine
