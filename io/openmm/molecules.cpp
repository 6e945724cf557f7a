// Finds the molecules of a System, and checks that OpenMM and Perdure measure its terms alike.

#include "io/openmm/particles.hpp"
#include "physics/system/memberships.hpp"
#include "physics/system/nearest_image.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

void require_nearest_images(const Import& import) {
  const Configuration& system = import.system;
  for (const auto& [owner, ends] : import.plain_pairs) {
    for (std::size_t k = 0; k < ends.size(); k += 2) {
      const Vec3d apart = system.positions[ends[k + 1]] - system.positions[ends[k]];
      if (whole_cells(system.box, apart) == Vec3d{}) continue;
      owner.refuse(
          fmt::format("the particles {} and {} are {:g} nm apart, over half the box, and Perdure would take "
                      "their distance through its faces. Make the molecule whole, or use a larger box",
                      ends[k], ends[k + 1], norm(apart)));
    }
  }
}

// Bonds, constraints, and each site with its parents, as pairs.
Terms links_of(const Topology& topology) {
  Terms links;
  for (const std::size_t kind : {term_kind::bonds, term_kind::constraints, term_kind::virtual_sites}) {
    const Members ends = links_in(topology, kind);
    links.members.insert(links.members.end(), ends.begin(), ends.end());
  }
  links.types.resize(links.members.size() / 2);
  return links;
}

// Returns how far it has moved each particle.
std::vector<Vec3d> make_whole(Configuration& system) {
  const Terms links = links_of(system.topology);
  const Memberships memberships(system.size(), links);
  system.molecules.assign(system.size(), 0);
  std::vector<Vec3d> shifts(system.size());
  std::int64_t molecule = 0;
  for (std::uint32_t root = 0; root < system.size(); ++root) {
    if (system.molecules[root] != 0) continue;
    system.molecules[root] = ++molecule;
    for (Members frontier{root}; !frontier.empty();) {
      const std::uint32_t from = frontier.back();
      frontier.pop_back();
      for (std::uint32_t k = memberships.starts[from]; k < memberships.starts[from + 1]; ++k) {
        const std::uint32_t to = links.members[memberships.places[k] ^ 1];
        if (system.molecules[to] != 0) continue;
        shifts[to] =
            system.box.to_cartesian(whole_cells(system.box, system.positions[from] - system.positions[to]));
        system.positions[to] += shifts[to];
        system.molecules[to] = molecule;
        frontier.push_back(to);
      }
    }
  }
  return shifts;
}

}  // namespace

void join_molecules(Import& import, bool may_be_split) {
  if (!may_be_split) require_nearest_images(import);
  const std::vector<Vec3d> shifts = make_whole(import.system);
  if (may_be_split) require_nearest_images(import);
  for (const auto& [force, particle, notices] : import.placed_particles) {
    if (shifts[particle] != Vec3d{} && notices(shifts[particle]))
      force.refuse(
          fmt::format("it acts on the position of particle {}, whose molecule is split by a face of the "
                      "box. Make the molecule whole, or use periodicdistance throughout",
                      particle));
  }
}

}  // namespace perdure::engine::openmm
