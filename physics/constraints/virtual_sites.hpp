#pragma once

#include <optional>

#include "physics/domains/owned_items.hpp"
#include "physics/loops/moment.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/exact_sum.hpp"
#include "runtime/state/state_registry.hpp"

// A virtual site has no mass. Its place follows from three parents, which take the forces on it.
namespace perdure::engine {

struct VirtualSite {
  std::uint32_t site, a, b, c;  // id_index
  double u, v, w;

  static VirtualSite of(const Terms& sites, std::size_t term);
  // From parent a.
  HD Vec3d offset(Vec3d to_b, Vec3d to_c) const { return u * to_b + v * to_c + w * cross(to_b, to_c); }
};

// For a new system: gives each site the mass 0, no velocity and its place.
void place_sites(Configuration& system);

class VirtualSites {
 public:
  VirtualSites(StateRegistry& registry, const SystemView& system);
  VirtualSites(const VirtualSites&) = delete;
  VirtualSites& operator=(const VirtualSites&) = delete;
  ~VirtualSites() = default;

  // As for Constraints.
  void plan_owned(StateRegistry& registry, std::size_t particles, SlotRoom room);
  void find_owned(Device& device, const ParticleArrays& particles);

  std::size_t count() const { return sites_.size(); }

  void place(Device& device, const ParticleArrays& particles, const Moment& when) const;
  // Unless `virial` is null, it gets what moving the forces changes.
  void pass_on_forces(Device& device, const ParticleArrays& particles, const Moment& when,
                      ExactSum* virial) const;

 private:
  // Sites that share a parent make a family, whose forces one thread passes on, in this order.
  std::vector<VirtualSite> sites_;
  std::vector<std::uint32_t> family_starts_;  // and one more
  const VirtualSite* sites_on_device_ = nullptr;
  const std::uint32_t* starts_on_device_ = nullptr;
  std::optional<OwnedItems> owned_sites_, owned_families_;
};

}  // namespace perdure::engine
