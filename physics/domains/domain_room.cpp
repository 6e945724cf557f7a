#include "physics/domains/domain_room.hpp"

#include "physics/domains/load_shares.hpp"

#include <algorithm>

namespace perdure::engine {

DomainRoom::DomainRoom(const Box& box, const Partition& partition, std::span<const std::int64_t> samples,
                       const Needs& needs) {
  Geometry geometry{box};
  geometry.update();
  const auto reach = geometry.reach(static_cast<float>(needs.radius)).as<std::uint64_t>();
  double most_owned = 0, most_ghosts = 0;
  for (int domain = 0; domain < needs.domains; ++domain) {
    const auto particles_in = [&](const Region& region) {
      const auto inside = std::ranges::count_if(
          samples, [&](std::int64_t sample) { return region.contains(Partition::position_of(sample)); });
      return static_cast<double>(inside) * static_cast<double>(needs.particles) /
             static_cast<double>(samples.size());
    };
    const double owned = particles_in(partition.region(domain));
    most_owned = std::max(most_owned, owned);
    most_ghosts = std::max(most_ghosts, particles_in(partition.region(domain).widened(reach)) - owned);
  }
  // A small system gets room for anything.
  const double growth = math::powi(1.5, needs.enlargements), all = static_cast<double>(needs.particles);
  const double owned = std::min(growth * ((LoadShares::most + 0.1) * most_owned + 4096), all);
  const double seen = growth * (1.5 * most_ghosts + 16384);
  slots = {static_cast<std::uint32_t>(owned), static_cast<std::uint32_t>(std::min(owned + seen, all))};
  ghosts = static_cast<std::uint32_t>(std::min({seen, all * (needs.domains - 1), 0x1p31}));
}

}  // namespace perdure::engine
