#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "physics/system/box.hpp"
#include "physics/system/quaternion.hpp"
#include "runtime/state/snapshot.hpp"

// A system on the host, as builders and file readers make it.
namespace perdure::engine {

inline constexpr std::size_t particles_max = std::size_t{1} << 30;
inline constexpr std::size_t types_max = 1024;

// The terms of one kind, such as the bonds.
struct Terms {
  std::vector<std::string> type_names;
  std::vector<std::uint32_t> types;
  std::vector<std::uint32_t> members;  // term_sizes a term: places in the particle arrays, not ids
  std::vector<double> values;          // term_value_counts a type
};

// The places in a Topology.
namespace term_kind {
enum : std::size_t {
  bonds,
  angles,
  dihedrals,
  impropers,      // their angle is the dihedral of the four members, in their order
  special_pairs,  // with a potential of their own, and no cutoff; they are no bonds
  crossterms,     // two dihedrals along five members
  constraints,    // their value is their length; they count as bonds
  exclusions,     // pairs that every pair force leaves out
  virtual_sites,  // a site at a + u (b - a) + v (c - a) + w (b - a) x (c - a): site, a, b, c, with u, v, w
  count
};
}  // namespace term_kind

using Topology = std::array<Terms, term_kind::count>;
inline constexpr std::array<const char*, term_kind::count> term_names{
    "bonds",      "angles",      "dihedrals",  "impropers",    "pairs",
    "crossterms", "constraints", "exclusions", "virtual_sites"};
inline constexpr std::array<std::size_t, term_kind::count> term_sizes{2, 3, 4, 4, 2, 5, 2, 2, 4};
inline constexpr std::array<std::size_t, term_kind::count> term_value_counts{0, 0, 0, 0, 0, 0, 1, 0, 3};

// What a PDB file calls a particle.
struct AtomLabel {
  char name[4], residue_name[4], chain[4], element[2];  // padded with spaces
  char insertion_code, is_hetero;
  std::int32_t residue_number;
};

// Particles as builders and readers make them: in ascending order of id, every number finite.
struct Configuration {
  Box box;
  std::vector<std::string> type_names;
  std::vector<std::int64_t> ids;
  std::vector<std::uint32_t> types;
  std::vector<Real> masses;
  std::vector<Vec3d> positions;  // may lie outside the box on a periodic axis

  // Each of these is empty or has an entry for every particle.
  std::vector<Vector3<std::int32_t>> images;
  std::vector<Vec3> velocities;
  std::vector<Real> charges;
  std::vector<Real> diameters;
  std::vector<Quaternion> orientations;
  std::vector<std::int64_t> molecules;

  std::vector<AtomLabel> labels;

  Topology topology;
  std::string force_field;  // TOML: what the system's file says of the forces, if the run takes any from it

  // What a run takes over from an earlier one.
  std::uint64_t noise_salt = 0;  // mixed into the seed, so that the earlier noise does not come again
  Snapshot particle_state;       // integrators' arrays, with a row for each particle

  std::size_t size() const { return ids.size(); }
};

}  // namespace perdure::engine
