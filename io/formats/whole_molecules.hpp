#pragma once

// The molecules of a system as a viewer should show them.

#include <array>
#include <vector>

#include "physics/system/configuration.hpp"

namespace perdure::engine {

using Link = std::array<std::uint32_t, 2>;  // places in the particle arrays, the lower first

// The bonds and the constraints, once each and sorted, less those that only hold an angle, such as the one
// between water's hydrogens.
std::vector<Link> chemical_bonds(const Topology& topology);

// From each virtual site to its first parent.
std::vector<Link> site_links(const Topology& topology);

// The sets of particles that bonds, constraints and virtual sites join. A lone particle is one too.
class WholeMolecules {
 public:
  explicit WholeMolecules(const Configuration& system);

  std::size_t count() const { return count_; }
  // Molecules count from 0, in the order of their first particles.
  std::uint32_t molecule_of(std::size_t particle) const { return molecules_[particle]; }

  // Measured from the box's origin, with each molecule in one piece and its centre of mass in the box. It
  // reads no image counts. A molecule that is bonded to its own image cannot be whole, and stays wrapped.
  std::vector<Vec3d> positions(const Configuration& system) const;

 private:
  std::vector<Link> links_;
  std::vector<std::array<std::uint32_t, 2>> tree_;  // a particle that has its place, and one that it places
  std::vector<std::uint32_t> molecules_;
  std::size_t count_ = 0;
};

}  // namespace perdure::engine
