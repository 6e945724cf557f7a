#include "physics/neighbors/bond_distances.hpp"

#include <algorithm>
#include <utility>

#include "physics/neighbors/neighbor_view.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Particles joined in pairs.
class Graph {
 public:
  Graph(std::size_t particles, Terms pairs) : pairs_(std::move(pairs)), ends_(particles, pairs_) {}

  template <class Visit>
  void for_partners(std::uint32_t from, const Visit& visit) const {
    for (std::size_t end = ends_.starts[from]; end < ends_.starts[from + 1]; ++end)
      visit(pairs_.members[ends_.places[end] ^ 1]);
  }

 private:
  Terms pairs_;
  Memberships ends_;
};

// A constraint that only holds an angle must not bring its ends, and all beyond them, a bond nearer.
Terms bonds_and_constraints(std::size_t particles, const Topology& topology) {
  Terms all = topology[term_kind::bonds];
  const std::vector<std::uint32_t>& ends = topology[term_kind::constraints].members;
  if (ends.empty()) return all;
  const Graph bonds(particles, all);
  for (std::size_t end = 0; end < ends.size(); end += 2) {
    bool is_near = false;
    bonds.for_partners(ends[end], [&](std::uint32_t middle) {
      bonds.for_partners(middle, [&](std::uint32_t other) { is_near |= other == ends[end + 1]; });
    });
    if (!is_near) all.members.insert(all.members.end(), {ends[end], ends[end + 1]});
  }
  return all;
}

// Each virtual site with its first parent.
Terms sites_and_parents(const Topology& topology) {
  const std::vector<std::uint32_t>& members = topology[term_kind::virtual_sites].members;
  Terms pairs;
  for (std::size_t first = 0; first < members.size(); first += term_sizes[term_kind::virtual_sites])
    pairs.members.insert(pairs.members.end(), {members[first], members[first + 1]});
  return pairs;
}

}  // namespace

BondDistances::BondDistances(std::size_t particles, const Topology& topology, int depth) {
  const Graph bonds(particles, depth > 0 ? bonds_and_constraints(particles, topology) : Terms{});
  const Graph exclusions(particles, topology[term_kind::exclusions]),
      sites(particles, sites_and_parents(topology));
  std::vector<std::uint32_t> reached_from(particles, ~0U), listed_for(particles, ~0U), reached;
  for (std::uint32_t id_index = 0; id_index < particles; ++id_index) {
    starts.push_back(static_cast<std::uint32_t>(partners.size()));
    listed_for[id_index] = id_index;
    const auto list = [&](std::uint32_t other, std::uint32_t distance) {
      if (std::exchange(listed_for[other], id_index) != id_index)
        partners.push_back(other | distance << NeighborView::bond_distance_shift);
    };
    exclusions.for_partners(id_index, [&](std::uint32_t other) { list(other, 0); });

    // A site and its parent are reached together.
    reached.clear();
    const auto reach = [&](std::uint32_t other) {
      if (std::exchange(reached_from[other], id_index) != id_index) reached.push_back(other);
    };
    reach(id_index);
    for (std::size_t distance = 0, begin = 0; depth > 0; ++distance) {
      for (std::size_t next = begin; next < reached.size(); ++next) {
        sites.for_partners(reached[next], reach);
        list(reached[next], std::max<std::uint32_t>(distance, 1));
      }
      if (static_cast<int>(distance) == depth) break;
      for (const std::size_t end = reached.size(); begin < end; ++begin)
        bonds.for_partners(reached[begin], reach);
    }
    if (partners.size() >= 1U << 31) refuse_as_too_large("bonded_weights reach over 2^31 pairs of particles");
  }
  starts.push_back(static_cast<std::uint32_t>(partners.size()));
}

}  // namespace perdure::engine
