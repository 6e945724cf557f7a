#include "physics/system/molecule_links.hpp"

#include "physics/system/disjoint_sets.hpp"

namespace perdure::engine {

std::vector<std::uint32_t> molecule_links(const Topology& topology, std::size_t particles, bool with_sites) {
  std::vector<std::uint32_t> ends;
  DisjointSets molecules(particles);
  const auto add = [&](std::size_t kind) {
    const std::vector<std::uint32_t>& members = topology[kind].members;
    for (std::size_t k = 0; k < members.size(); k += term_sizes[kind]) {
      if (molecules.join(members[k], members[k + 1]) || kind == term_kind::bonds)
        ends.insert(ends.end(), {members[k], members[k + 1]});
    }
  };
  add(term_kind::bonds);
  add(term_kind::constraints);
  if (with_sites) add(term_kind::virtual_sites);
  return ends;
}

}  // namespace perdure::engine
