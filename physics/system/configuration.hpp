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

// Bonds, angles or dihedrals.
struct Terms {
  std::vector<std::string> type_names;
  std::vector<std::uint32_t> types;
  std::vector<std::uint32_t> members;  // 2, 3 or 4 a term: places in the particle arrays, not ids
};

// Terms of n members are at [n - 2].
using Topology = std::array<Terms, 3>;
inline constexpr std::array<const char*, 3> term_names{"bonds", "angles", "dihedrals"};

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

  Topology topology;

  // What a run takes over from an earlier one.
  std::uint64_t noise_salt = 0;  // mixed into the seed, so that the earlier noise does not come again
  Snapshot particle_state;       // integrators' arrays, with a row for each particle

  std::size_t size() const { return ids.size(); }
};

}  // namespace perdure::engine
