#pragma once

#include <cstdint>

#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/atomics.hpp"

namespace perdure::engine {

// Where forces name the particles that they need as ghosts at any distance, such as the members of terms.
struct Requests {
  static constexpr std::uint32_t slots_max = 1U << 30;

  std::uint32_t* slots;
  std::uint32_t* ids;
  std::uint32_t* count;  // which may exceed the room
  std::uint32_t room;

  HD void need(std::uint32_t id_index) const {
    if (load_relaxed(&slots[id_index]) < slots_max) return;
    // Counting down from `absent` tells the first to ask from the others.
    if (atomic_fetch_add(&slots[id_index], ~0U) != ParticleArrays::absent) return;
    if (const std::uint32_t place = atomic_fetch_add(count, 1); place < room) ids[place] = id_index;
  }
};

}  // namespace perdure::engine
