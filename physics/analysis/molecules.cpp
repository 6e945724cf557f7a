#include "physics/analysis/molecules.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "physics/system/molecule_links.hpp"

namespace perdure::engine {
namespace {

// A union-find structure that also keeps each particle's offset from its root, in fractions of the box.
class BondedSets {
 public:
  explicit BondedSets(std::size_t size) : parents_(size), offsets_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::pair<std::uint32_t, Vec3d> root_and_offset(std::uint32_t i) {
    Vec3d offset{};
    for (; parents_[i] != i; i = parents_[i]) {
      offsets_[i] += offsets_[parents_[i]];
      parents_[i] = parents_[parents_[i]];
      offset += offsets_[i];
    }
    return {i, offset};
  }

  // `bond` leads from the first to the second. If it closes a loop, returns how far that goes round the box.
  std::optional<Vec3d> join(std::uint32_t first, std::uint32_t second, Vec3d bond) {
    const auto [root, offset] = root_and_offset(first);
    const auto [other_root, other_offset] = root_and_offset(second);
    const Vec3d between_roots = offset + bond - other_offset;
    if (root == other_root) return between_roots;
    parents_[other_root] = root;
    offsets_[other_root] = between_roots;
    return std::nullopt;
  }

 private:
  std::vector<std::uint32_t> parents_;
  std::vector<Vec3d> offsets_;
};

}  // namespace

Molecules find_molecules(const SystemView& system) {
  const Box& box = system.box;
  BondedSets sets(system.size());
  std::vector<std::pair<std::uint32_t, Vec3d>> loops;
  const std::vector<std::uint32_t> ends = molecule_links(system.topology(), system.size(), true);
  for (std::size_t k = 0; k < ends.size(); k += 2) {
    Vec3d bond = box.to_fractions(system.position(ends[k + 1]) - system.position(ends[k]));
    for (int axis = 0; axis < 3; ++axis) bond[axis] -= box.periodic[axis] * math::rint(bond[axis]);
    if (const auto turns = sets.join(ends[k], ends[k + 1], bond)) loops.emplace_back(ends[k], *turns);
  }

  struct Molecule {
    double mass = 0;
    int loops = 0, infinite_axes = 0;
  };
  std::vector<Molecule> by_root(system.size());
  for (std::uint32_t i = 0; i < system.size(); ++i)
    by_root[sets.root_and_offset(i).first].mass += system.masses[i];
  for (const auto& [member, turns] : loops) {
    Molecule& molecule = by_root[sets.root_and_offset(member).first];
    ++molecule.loops;
    for (int axis = 0; axis < 3; ++axis)
      molecule.infinite_axes |= math::abs(turns[axis]) > 0.5 ? 1 << axis : 0;
  }

  int periodic_axes = 0;
  for (int axis = 0; axis < box.dimensions; ++axis) periodic_axes |= box.periodic[axis] != 0 ? 1 << axis : 0;
  const double total = std::accumulate(system.masses.begin(), system.masses.end(), 0.);
  Molecules found;
  for (const Molecule& molecule : by_root) {
    found.count += molecule.mass > 0 ? 1 : 0;
    found.has_network |= molecule.loops > 1;
    found.has_infinite |= molecule.infinite_axes != 0;
    if (molecule.infinite_axes == 0 || molecule.infinite_axes != periodic_axes)
      found.largest_free_share = std::max(found.largest_free_share, molecule.mass / total);
  }
  return found;
}

}  // namespace perdure::engine
