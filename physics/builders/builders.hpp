#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "physics/system/configuration.hpp"
#include "physics/system/units.hpp"

// Builders make a starting configuration without a file: a lattice, random particles or random chains.
// The particles have the ids 1, 2, ... and type 0; the caller gives them names and masses.
namespace perdure::engine {

// Refuses more particles than particles_max, or than this host could hold. The count is a double so that a
// product of sizes cannot overflow.
void check_count(double particles);

// Ids and types for `count` particles, with room reserved for their positions.
Configuration numbered_particles(const Box& box, std::size_t count);

// A rectangular unit cell, in lattice constants. The basis is in fractions of it.
struct Lattice {
  const char* name;
  int dimensions;
  Vec3d cell;
  std::vector<Vec3d> basis;

  // The lattice constant that gives this density.
  double constant_at(double number_density) const;
};

std::span<const Lattice> lattices();

// A block of unit cells.
struct Crystal {
  const Lattice* lattice = nullptr;
  Vector3<std::int32_t> cells{1, 1, 1};
  double constant = 1;
  Vector3<std::int32_t> periodic{1, 1, 1};  // along another axis the layers are centred in the box

  Box box() const;
  double count() const;
};

Configuration build(const Crystal& crystal);

// Particles at random, none nearer than min_distance to another, or than half that to a wall.
struct RandomParticles {
  Box box;
  std::size_t count = 0;
  double min_distance = 0;
};

Configuration build(const RandomParticles& particles, std::uint64_t seed);

// Random walks, which may overlap. Each is a molecule; its bonds, angles and dihedrals are of type
// "backbone".
struct Chains {
  Box box;
  std::size_t count = 0, length = 0;
  double bond_length = 1;
  double fold_distance = 0;  // the least distance between beads two apart
  bool angles = false, dihedrals = false;
};

Configuration build(const Chains& chains, std::uint64_t seed);

// A type for each of `count` things, shuffled, in the whole numbers nearest to the fractions.
std::vector<std::uint32_t> mixture(std::size_t count, std::span<const double> fractions, std::uint64_t seed);

// Maxwell's distribution on the constraints, with no total momentum and exactly this temperature at d (N - 1)
// degrees of freedom, less one for each constraint.
void draw_velocities(Configuration& system, double temperature, const Units& units, std::uint64_t seed);

// Copies of the cell side by side. Molecules stay whole, and bonds that wrap round the cell join the copies.
Configuration replicated(const Configuration& cell, Vector3<std::int32_t> copies);

// The engine's sums are exact, so no rounding would ever tell equal copies apart. This moves each particle
// by about 1e-6 and changes its velocity by about 1e-4 of itself, with no change to the total momentum.
void perturb_copies(Configuration& system, std::size_t cell_size, std::uint64_t seed);

}  // namespace perdure::engine
