#include "physics/checks/neighborhood.hpp"

#include <algorithm>
#include <cstring>

#include "physics/particles/images.hpp"

namespace perdure::engine::checks {
namespace {

// Some of the system's particles, in the layout of a device.
struct HostParticles {
  std::vector<PositionType> positions;
  std::vector<FineBits> fine;
  std::vector<VelocityMass> velocities;
  std::vector<ImageId> tags;
  std::vector<Real> charges, diameters;
  std::vector<Quaternion> orientations;

  void add(const SystemView& system, std::uint32_t id_index, const Units& units) {
    positions.push_back(position_type_of(system.fractions[id_index], system.types[id_index]));
    fine.push_back(FineBits::of(system.fractions[id_index]));
    velocities.push_back({{}, static_cast<Real>(system.masses[id_index] * units.mv2_to_energy)});
    tags.push_back({system.images[id_index], id_index});
    charges.push_back(system.charges.empty() ? 0 : system.charges[id_index]);
    diameters.push_back(system.diameters.empty() ? 1 : system.diameters[id_index]);
    orientations.push_back(system.orientations.empty() ? Quaternion{} : system.orientations[id_index]);
  }

  ParticleArrays arrays(Geometry* geometry) {
    return {.count = static_cast<std::uint32_t>(positions.size()),
            .geometry = geometry,
            .positions = positions.data(),
            .fine = fine.data(),
            .velocities = velocities.data(),
            .tags = tags.data(),
            .charges = charges.data(),
            .diameters = diameters.data(),
            .orientations = orientations.data()};
  }
};

// A copy of an entry's kernel that finds its named state in rows for these particles, since the force's own
// stand-ins serve only two.
struct HostKernel {
  KernelBytes bytes;
  std::vector<std::vector<std::byte>> rows;  // by field

  HostKernel(const Force& force, std::size_t entry, const std::vector<ImageId>& tags)
      : bytes(force.type().size) {
    std::memcpy(bytes.data(), force.kernel(entry), force.type().size);
    for (const StateField& field : force.type().shared_state) {
      const std::byte* values = nullptr;
      std::memcpy(&values, bytes.data() + field.offset, sizeof(values));
      std::vector<std::byte>& own = rows.emplace_back();
      for (const ImageId& tag : tags) {
        force.state().draw(tag.id_index);
        own.insert(own.end(), values, values + field.count * size_of(field.scalar));
      }
      values = own.data();
      std::memcpy(bytes.data() + field.offset, &values, sizeof(values));
    }
  }
};

}  // namespace

Neighborhood::Neighborhood(const SystemView& system, std::uint32_t centre, Real cutoff)
    : system_(system), centre_(centre), cutoff_(cutoff) {
  geometry_.box = system.box;
  geometry_.update();
  const Images images(geometry_, cutoff);
  const PositionType own = position_type_of(system.fractions[centre], 0);
  for (std::uint32_t other = 0; other < system.size(); ++other) {
    images.for_each_image(position_type_of(system.fractions[other], 0), own, other == centre,
                          [&](Vec3 separation) {
                            if (dot(separation, separation) < cutoff * cutoff)
                              members.push_back({other, separation});
                          });
  }
}

Neighborhood::Answer Neighborhood::ask(const Force& force, std::size_t entry,
                                       const std::vector<Member>& shown, const Step& step) const {
  HostParticles particles;
  particles.add(system_, centre_, force.context().units);
  HostSite site;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < shown.size(); ++place) {
    const Member& member = shown[place];
    if (!(norm(member.separation) < cutoff_)) continue;
    places.push_back(place);
    site.add(static_cast<std::uint32_t>(places.size()), system_.types[member.id_index], member.separation);
    particles.add(system_, member.id_index, force.context().units);
  }

  Geometry geometry = geometry_;
  Answer answer = site.ask(force.type(), HostKernel(force, entry, particles.tags).bytes.data(),
                           particles.arrays(&geometry), step);
  std::vector<Vec3> by_member(shown.size());
  for (std::size_t k = 0; k < places.size(); ++k) by_member[places[k]] = answer.gradients[k];
  answer.gradients = std::move(by_member);
  return answer;
}

}  // namespace perdure::engine::checks
