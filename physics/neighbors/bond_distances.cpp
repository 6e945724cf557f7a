#include "physics/neighbors/bond_distances.hpp"

#include "physics/neighbors/neighbor_view.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

BondDistances::BondDistances(std::size_t particles, const Terms& bonds, int depth) {
  const Memberships ends(particles, bonds);
  std::vector<std::uint32_t> reached_from(particles, ~0U);
  for (std::uint32_t id_index = 0; id_index < particles; ++id_index) {
    starts.push_back(static_cast<std::uint32_t>(partners.size()));
    reached_from[id_index] = id_index;
    const auto visit_bonded = [&](std::uint32_t from, std::uint32_t distance) {
      for (std::size_t end = ends.starts[from]; end < ends.starts[from + 1]; ++end) {
        const std::uint32_t other = bonds.members[ends.places[end] ^ 1];
        if (reached_from[other] == id_index) continue;
        reached_from[other] = id_index;
        partners.push_back(other | distance << NeighborView::bond_distance_shift);
      }
    };
    visit_bonded(id_index, 1);
    for (std::size_t next = starts.back(); next < partners.size(); ++next) {
      const std::uint32_t distance = partners[next] >> NeighborView::bond_distance_shift;
      if (static_cast<int>(distance) < depth)
        visit_bonded(partners[next] & NeighborView::slot_mask, distance + 1);
    }
    if (partners.size() >= 1U << 31) refuse_as_too_large("bonded_weights reach over 2^31 pairs of particles");
  }
  starts.push_back(static_cast<std::uint32_t>(partners.size()));
}

}  // namespace perdure::engine
