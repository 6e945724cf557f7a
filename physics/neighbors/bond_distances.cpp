#include "physics/neighbors/bond_distances.hpp"

#include <numeric>

#include "physics/neighbors/neighbor_view.hpp"
#include "runtime/failure.hpp"

namespace perdure {

BondDistances::BondDistances(std::size_t particles, const Terms& bonds, int depth) {
  std::vector<std::size_t> first_bond(particles + 1);
  for (const std::uint32_t member : bonds.members) ++first_bond[member];
  std::partial_sum(first_bond.begin(), first_bond.end(), first_bond.begin());
  std::vector<std::uint32_t> bonded(bonds.members.size());
  for (std::size_t end = 0; end < bonds.members.size(); ++end)
    bonded[--first_bond[bonds.members[end]]] = bonds.members[end ^ 1];

  std::vector<std::uint32_t> reached_from(particles, ~0U);
  for (std::uint32_t rank = 0; rank < particles; ++rank) {
    starts.push_back(static_cast<std::uint32_t>(partners.size()));
    reached_from[rank] = rank;
    const auto visit_bonded = [&](std::uint32_t from, std::uint32_t distance) {
      for (std::size_t bond = first_bond[from]; bond < first_bond[from + 1]; ++bond) {
        if (reached_from[bonded[bond]] == rank) continue;
        reached_from[bonded[bond]] = rank;
        partners.push_back(bonded[bond] | distance << NeighborView::bond_distance_shift);
      }
    };
    visit_bonded(rank, 1);
    for (std::size_t next = starts.back(); next < partners.size(); ++next) {
      const std::uint32_t distance = partners[next] >> NeighborView::bond_distance_shift;
      if (static_cast<int>(distance) < depth)
        visit_bonded(partners[next] & NeighborView::slot_mask, distance + 1);
    }
    if (partners.size() >= 1U << 31)
      fail(Exit::does_not_fit, "bonded_weights reach over 2^31 pairs of particles");
  }
  starts.push_back(static_cast<std::uint32_t>(partners.size()));
}

}  // namespace perdure
