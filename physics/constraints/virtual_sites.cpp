#include "physics/constraints/virtual_sites.hpp"

#include <algorithm>

#include "physics/system/disjoint_sets.hpp"
#include "physics/system/nearest_image.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

void check_sites(const std::vector<VirtualSite>& sites, const Terms& constraints, const SystemView& system) {
  std::vector<bool> is_site(system.size());
  for (const VirtualSite& site : sites) {
    const std::int64_t id = system.ids[site.site];
    if (is_site[site.site]) refuse_input("particle {} is made a virtual site twice", id);
    if (system.masses[site.site] != 0) refuse_input("the virtual site {} has a mass", id);
    if (system.box.dimensions == 2 && site.w != 0)
      refuse_input("the virtual site {} lies out of the plane, and the system has two dimensions", id);
    is_site[site.site] = true;
  }
  for (const VirtualSite& site : sites) {
    for (const std::uint32_t parent : {site.a, site.b, site.c}) {
      if (!is_site[parent]) continue;
      refuse_input("the virtual site {} has the parent {}, which is a virtual site too",
                   system.ids[site.site], system.ids[parent]);
    }
  }
  for (const std::uint32_t member : constraints.members) {
    if (is_site[member]) refuse_input("a constraint holds the virtual site {}", system.ids[member]);
  }
}

}  // namespace

VirtualSite VirtualSite::of(const Terms& sites, std::size_t term) {
  const std::uint32_t* members = &sites.members[4 * term];
  const double* weights = &sites.values[3 * std::size_t{sites.types[term]}];
  return {members[0], members[1], members[2], members[3], weights[0], weights[1], weights[2]};
}

void place_sites(Configuration& system) {
  const Terms& sites = system.topology[term_kind::virtual_sites];
  for (std::size_t term = 0; term < sites.types.size(); ++term) {
    const VirtualSite site = VirtualSite::of(sites, term);
    const Vec3d origin = system.positions[site.a];
    system.positions[site.site] =
        origin + site.offset(nearest_image(system.box, system.positions[site.b] - origin),
                             nearest_image(system.box, system.positions[site.c] - origin));
    system.masses[site.site] = 0;
    if (!system.images.empty()) system.images[site.site] = system.images[site.a];
    if (!system.velocities.empty()) system.velocities[site.site] = {};
  }
}

VirtualSites::VirtualSites(StateRegistry& registry, const SystemView& system) {
  const Topology topology = system.topology();
  const Terms& terms = topology[term_kind::virtual_sites];
  for (std::size_t term = 0; term < terms.types.size(); ++term)
    sites_.push_back(VirtualSite::of(terms, term));
  check_sites(sites_, topology[term_kind::constraints], system);

  DisjointSets families(system.size());
  for (const VirtualSite& site : sites_) {
    families.join(site.a, site.b);
    families.join(site.a, site.c);
  }
  const auto family_of = [&](const VirtualSite& site) { return families.first_of(site.a); };
  std::ranges::sort(sites_, {}, [&](const VirtualSite& site) {
    return std::pair{family_of(site), site.site};
  });
  for (std::uint32_t k = 0; k <= sites_.size(); ++k) {
    if (k == 0 || k == sites_.size() || family_of(sites_[k]) != family_of(sites_[k - 1]))
      family_starts_.push_back(k);
  }
  registry.constant<VirtualSite>("virtual sites", sites_on_device_, sites_);
  registry.constant<std::uint32_t>("virtual sites", starts_on_device_, family_starts_);
}

void VirtualSites::plan_owned(StateRegistry& registry, std::size_t particles, SlotRoom room) {
  const auto plan = [&](std::optional<OwnedItems>& owned, std::size_t size, const auto& site_of) {
    std::vector<std::uint32_t> owners(size);
    for (std::size_t k = 0; k < size; ++k) owners[k] = sites_[site_of(k)].site;
    const auto count = static_cast<std::uint32_t>(size);
    owned.emplace(registry, "virtual sites", owners, std::span(&count, 1), particles, room);
  };
  plan(owned_sites_, sites_.size(), std::identity());
  plan(owned_families_, family_starts_.size() - 1, [this](std::size_t k) { return family_starts_[k]; });
}

void VirtualSites::find_owned(Device& device, const ParticleArrays& particles) {
  owned_sites_.value().find(device, particles);
  owned_families_.value().find(device, particles);
}

}  // namespace perdure::engine
