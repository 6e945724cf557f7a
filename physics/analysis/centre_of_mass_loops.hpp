#pragma once

// The loops that find a group's centre of mass.

#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/exact_sum.hpp"

namespace perdure::engine {

// An unwrapped position in fractions of the box's edges, which a barostat's stretching does not change.
HD Vec3d unwrapped_in_edges(const ParticleArrays& particles, const Box& box, std::uint32_t slot) {
  const Box unit{.periodic = box.periodic, .dimensions = box.dimensions};
  return FixedPoint::position(unit, particles.fine[slot].with(particles.positions[slot]),
                              particles.tags[slot].image);
}

// From four closed sums: of mass times a vector along each axis, and of mass.
HD Vec3d mass_weighted_mean(const ExactSum* sums) {
  return Vec3d{sums[0].total(), sums[1].total(), sums[2].total()} / sums[3].total();
}

// Sums mass times position along each axis, and mass.
struct SumCentre {
  static constexpr auto name = "centre of mass: sum";
  static constexpr std::uint32_t parts = 4;
  ParticleArrays particles;
  Group group;
  Box box;
  ExactSum* sums;

  HD void operator()(std::uint32_t slot) const {
    if (!group.contains(particles, slot)) return;
    const Real mass = particles.velocities[slot].mass;
    const Vec3d moment = double{mass} * unwrapped_in_edges(particles, box, slot);
    for (int axis = 0; axis < 3; ++axis) {
      // As two floats, since a displacement may be far smaller than the box.
      const auto high = static_cast<Real>(moment[axis]);
      sums[axis].add(high);
      sums[axis].add(static_cast<Real>(moment[axis] - high));
    }
    sums[3].add(mass);
  }
};

struct FindCentre {
  static constexpr auto name = "centre of mass: find";
  const ExactSum* sums;
  Box box;
  int axes;  // a bit for each that counts
  Vec3d* centre;

  HD void operator()(std::uint32_t /*thread*/) const {
    Vec3d place = box.to_cartesian(mass_weighted_mean(sums));
    for (int axis = 0; axis < 3; ++axis) place[axis] = (axes >> axis & 1) != 0 ? place[axis] : 0;
    *centre = box.to_fractions(place);
  }
};

}  // namespace perdure::engine
