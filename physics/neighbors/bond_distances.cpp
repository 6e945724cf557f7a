#include "physics/neighbors/bond_distances.hpp"

#include "physics/neighbors/neighbor_view.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/failure.hpp"

namespace perdure {

BondDistances::BondDistances(std::size_t particles, const Terms& bonds, int depth) {
  const Memberships ends(particles, bonds);
  std::vector<std::uint32_t> reached_from(particles, ~0U);
  for (std::uint32_t rank = 0; rank < particles; ++rank) {
    starts.push_back(static_cast<std::uint32_t>(partners.size()));
    reached_from[rank] = rank;
    const auto visit_bonded = [&](std::uint32_t from, std::uint32_t distance) {
      for (std::size_t end = ends.starts[from]; end < ends.starts[from + 1]; ++end) {
        const std::uint32_t other = bonds.members[ends.places[end] ^ 1];
        if (reached_from[other] == rank) continue;
        reached_from[other] = rank;
        partners.push_back(other | distance << NeighborView::bond_distance_shift);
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
