#pragma once

#include <cstdint>
#include <vector>

#include "physics/system/configuration.hpp"

namespace perdure::engine {

// For each particle, those at most `depth` bonds away by the shortest path, and its exclusions, whose
// distance is 0. A virtual site stands where its first parent does, and one bond from it.
struct BondDistances {
  BondDistances() = default;
  BondDistances(std::size_t particles, const Topology& topology, int depth);

  std::vector<std::uint32_t> starts;  // by id_index, and one more
  // Each is an id_index, with the distance in the top bits as in a neighbour list.
  std::vector<std::uint32_t> partners;
};

}  // namespace perdure::engine
