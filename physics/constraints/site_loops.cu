#include "physics/api/particle.hpp"
#include "physics/constraints/virtual_sites.hpp"
#include "physics/loops/force_job.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

// All of some things, or those of a domain.
struct Chosen {
  std::uint32_t count;
  const std::uint32_t* places;

  Chosen(const std::optional<OwnedItems>& owned, std::size_t all)
      : count(owned ? owned->count(0) : static_cast<std::uint32_t>(all)),
        places(owned ? owned->places() : nullptr) {}
  HD std::uint32_t operator[](std::uint32_t k) const { return places != nullptr ? places[k] : k; }
};

struct PlaceSite : Moment {
  Chosen chosen;
  ParticleArrays particles;
  const VirtualSite* sites;

  HD void operator()(std::uint32_t index) const {
    const VirtualSite site = sites[chosen[index]];
    const std::uint32_t* slots = particles.slots;
    const std::uint32_t own = slots[site.site], a = slots[site.a];
    const Vec3d offset =
        site.offset(particles.separation(slots[site.b], a), particles.separation(slots[site.c], a));
    Particle particle(particles, own);
    particle.begin_hook(step, 0, false);
    particle.move((offset - particles.separation(own, a)).as<Real>());
    particle.end_hook(report);
  }
};

struct PassOnForces : Moment {
  Chosen chosen;
  ParticleArrays particles;
  const VirtualSite* sites;
  const std::uint32_t* family_starts;
  ExactSum* virial;

  HD void operator()(std::uint32_t index) const {
    const std::uint32_t family = chosen[index];
    for (std::uint32_t k = family_starts[family]; k < family_starts[family + 1]; ++k) pass_on(sites[k]);
  }

  HD void pass_on(const VirtualSite site) const {
    const std::uint32_t* slots = particles.slots;
    const std::uint32_t own = slots[site.site], a = slots[site.a], b = slots[site.b], c = slots[site.c];
    const Vec3d force = particles.forces[own];
    Vec3d on_b = site.u * force, on_c = site.v * force;
    if (site.w != 0) {
      const Vec3d to_b = particles.separation(b, a), to_c = particles.separation(c, a);
      on_b += site.w * cross(to_c, force);
      on_c += site.w * cross(force, to_b);
      // An average moves as the box stretches, and so needs no correction.
      if (virial != nullptr) {
        add_virial(to_b, on_b);
        add_virial(to_c, on_c);
        add_virial(site.offset(to_b, to_c), -force);
      }
    }
    particles.forces[own] = {};
    particles.forces[a] += force - on_b - on_c;
    particles.forces[b] += on_b;
    particles.forces[c] += on_c;
  }

  HD void add_virial(Vec3d r, Vec3d force) const {
    Real parts[6];
    virial_of(r.as<Real>(), force.as<Real>(), parts);
    for (int part = 0; part < 6; ++part) virial[part].add(parts[part]);
  }
};

}  // namespace

void VirtualSites::place(Device& device, const ParticleArrays& particles, const Moment& when) const {
  const Chosen chosen(owned_sites_, sites_.size());
  for_each(device, "place sites", chosen.count, PlaceSite{when, chosen, particles, sites_on_device_});
}

void VirtualSites::pass_on_forces(Device& device, const ParticleArrays& particles, const Moment& when,
                                  ExactSum* virial) const {
  const Chosen chosen(owned_families_, family_starts_.size() - 1);
  for_each(device, "forces of sites", chosen.count,
           PassOnForces{when, chosen, particles, sites_on_device_, starts_on_device_, virial});
}

}  // namespace perdure::engine
