#pragma once

#include "physics/loops/pair_terms.hpp"

// What a bond kernel that takes a Pair is given.
namespace perdure::engine {

// `bond` runs from the term's first member to its second.
HD Pair pair_of_bond(const ForceJob& job, std::uint32_t first, std::uint32_t second, Vec3 bond) {
  return {{job.particles, first},
          {job.particles, second},
          -bond,
          dot(bond, bond),
          job.step,
          job.noise_key,
          1,
          false};
}

// On the host: two unlike particles at rest in a Probe's slots, in a step so long that it has no noise.
inline Pair stand_in_bond(Real length) {
  struct StandIns {
    Geometry geometry;
    PositionType positions[2]{};
    FineBits fine[2]{};
    VelocityMass velocities[2]{{{}, 1}, {{}, 2}};
    ImageId tags[2]{{{}, 0}, {{}, 1}};
    Real charges[2]{0.5f, -0.75f};
    ParticleArrays arrays{2, 2, 2, &geometry, positions, fine, velocities, tags, nullptr, charges};
    Step step{.dt = 1e20f, .dimensions = 3, .boltzmann = 1};
  };
  static StandIns two;
  return {{two.arrays, 0}, {two.arrays, 1}, {length, 0, 0}, length * length, two.step, 0};
}

}  // namespace perdure::engine
