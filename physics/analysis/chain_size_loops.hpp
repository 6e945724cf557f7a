#pragma once

// The loops that measure each chain's radius of gyration and end-to-end distance.

#include "physics/particles/particle_arrays.hpp"

namespace perdure::engine {

// The beads of a chain are stored together, each after its parent, which it is bonded to. The first is its
// own parent.
struct Bead {
  std::uint32_t id_index, parent;  // `parent` is an index among the beads
};

struct Chain {
  std::uint32_t begin, end;  // of a linear chain, the first and the last bead are its ends
};

struct PointMass {
  Vec3d position;
  double mass;
};

// Finds the vector from its parent to each bead, by the nearest image: a file's image flags may be missing or
// wrong.
struct FindBondVectors {
  static constexpr auto name = "chain size: bonds";
  ParticleArrays particles;
  const Bead* beads;
  PointMass* points;

  HD void operator()(std::uint32_t i) const {
    const std::uint32_t slot = particles.slots[beads[i].id_index];
    const PositionType parent = particles.positions[particles.slots[beads[beads[i].parent].id_index]];
    points[i] = {particles.geometry->to_length.separation(particles.positions[slot], parent).as<double>(),
                 particles.velocities[slot].mass};
  }
};

// A chain's totals are its squared radius of gyration and the squared distance from first bead to last.
struct AddChainSize {
  static constexpr auto name = "chain size: add";
  const Chain* chains;
  const Bead* beads;
  PointMass* points;
  double* totals;

  HD void operator()(std::uint32_t index) const {
    const Chain chain = chains[index];
    Vec3d position, moment;  // from the first bead
    double mass = 0, second_moment = 0;
    for (std::uint32_t i = chain.begin; i < chain.end; ++i) {
      const PointMass bond = points[i];
      const std::uint32_t parent = beads[i].parent;
      position = bond.position + (parent + 1 == i ? position : points[parent].position);
      points[i].position = position;
      mass += bond.mass;
      moment += bond.mass * position;
      second_moment += bond.mass * dot(position, position);
    }
    const Vec3d centre = moment / mass;
    totals[2 * std::size_t{index}] += second_moment / mass - dot(centre, centre);
    totals[2 * std::size_t{index} + 1] += dot(position, position);
  }
};

}  // namespace perdure::engine
