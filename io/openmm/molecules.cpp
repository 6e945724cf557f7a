// Finds the molecules of a System, and checks that OpenMM and Perdure measure its terms alike.

#include "io/openmm/particles.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

// What the nearest image leaves out of a displacement.
Vec3d whole_edges(const Box& box, Vec3d apart) {
  Vec3d edges = box.to_fractions(apart);
  for (int axis = 0; axis < 3; ++axis) edges[axis] = box.periodic[axis] != 0 ? math::rint(edges[axis]) : 0;
  return box.to_cartesian(edges);
}

void require_nearest_images(const Import& import) {
  const Configuration& system = import.system;
  for (const Import::PlainTerms& range : import.plain_terms) {
    const std::size_t size = term_sizes[range.kind];
    const Members& members = system.topology[range.kind].members;
    for (std::size_t k = range.first * size; k < range.end * size; ++k) {
      if (k % size == 0) continue;
      const Vec3d apart = system.positions[members[k]] - system.positions[members[k - 1]];
      if (whole_edges(system.box, apart) == Vec3d{}) continue;
      range.force.refuse(
          fmt::format("the particles {} and {} are {:g} nm apart, over half the box, and Perdure would "
                      "measure their term "
                      "through its faces. Make the molecule whole, or use a larger box",
                      members[k - 1], members[k], norm(apart)));
    }
  }
}

// Bonds, constraints, and each site with its parents, as pairs.
Terms links_of(const Topology& topology) {
  Terms links;
  for (const std::size_t kind : {term_kind::bonds, term_kind::constraints, term_kind::virtual_sites}) {
    const Members& members = topology[kind].members;
    for (std::size_t k = 0; k < members.size(); ++k) {
      if (k % term_sizes[kind] != 0) links.members.insert(links.members.end(), {members[k - 1], members[k]});
    }
  }
  links.types.resize(links.members.size() / 2);
  return links;
}

// Returns which particles it has moved.
std::vector<bool> make_whole(Configuration& system) {
  const Terms links = links_of(system.topology);
  const Memberships memberships(system.size(), links);
  system.molecules.assign(system.size(), 0);
  std::vector<bool> is_moved(system.size());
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
        const Vec3d shift = whole_edges(system.box, system.positions[to] - system.positions[from]);
        system.positions[to] -= shift;
        is_moved[to] = shift != Vec3d{};
        system.molecules[to] = molecule;
        frontier.push_back(to);
      }
    }
  }
  return is_moved;
}

}  // namespace

void join_molecules(Import& import, bool may_be_split) {
  if (!may_be_split) require_nearest_images(import);
  const std::vector<bool> is_moved = make_whole(import.system);
  if (may_be_split) require_nearest_images(import);
  for (const auto& [force, particle] : import.placed_particles) {
    if (is_moved[particle])
      force.refuse(
          fmt::format("it acts on the position of particle {}, whose molecule is split by a face of the "
                      "box. Make the molecule whole, or use periodicdistance",
                      particle));
  }
}

}  // namespace perdure::engine::openmm
