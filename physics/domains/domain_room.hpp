#pragma once

#include <cstdint>
#include <span>

#include "physics/domains/partition.hpp"
#include "physics/particles/particle_arrays.hpp"

namespace perdure::engine {

// The particles for which a domain plans memory. It is the same for all.
struct DomainRoom {
  struct Needs {
    std::size_t particles;
    int domains;
    double radius;     // within which ghosts are expected
    int enlargements;  // how often earlier attempts have outgrown theirs
  };

  // From how the samples fall.
  DomainRoom(const Box& box, const Partition& partition, std::span<const std::int64_t> samples,
             const Needs& needs);

  SlotRoom slots;
  std::uint32_t ghosts;  // sent, or received
};

}  // namespace perdure::engine
