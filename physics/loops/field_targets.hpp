#pragma once

#include "physics/particles/particle_arrays.hpp"

namespace perdure::engine {

// Where an external force acts, and with which entry.
struct FieldTargets {
  static constexpr std::uint32_t no_entry = ~0U;

  Group group;
  const std::uint32_t* entry_of_type = nullptr;
  const std::uint32_t* entry_of_particle = nullptr;  // by id_index; if not null, it alone counts

  HD std::uint32_t entry_at(const ParticleArrays& particles, std::uint32_t slot) const {
    if (entry_of_particle != nullptr) return entry_of_particle[particles.tags[slot].id_index];
    return group.contains(particles, slot) ? entry_of_type[particles.positions[slot].type] : no_entry;
  }
};

}  // namespace perdure::engine
