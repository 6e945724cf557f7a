#include "physics/system/renumbered_terms.hpp"

#include <algorithm>

namespace perdure::engine {

Topology renumbered_terms(Topology topology, std::span<const std::uint32_t> places) {
  for (std::size_t family = 0; family < topology.size(); ++family) {
    Terms& terms = topology[family];
    Terms kept{.type_names = terms.type_names, .values = terms.values};
    for (std::size_t term = 0; term < terms.types.size(); ++term) {
      const auto members = std::span(terms.members).subspan(term * term_sizes[family], term_sizes[family]);
      for (std::uint32_t& member : members) member = places[member];
      if (std::ranges::find(members, left_out_place) != members.end()) continue;
      kept.types.push_back(terms.types[term]);
      kept.members.insert(kept.members.end(), members.begin(), members.end());
    }
    terms = std::move(kept);
  }
  return topology;
}

}  // namespace perdure::engine
