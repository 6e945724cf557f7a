#pragma once

// The loops of the mean-square displacement and of the self-intermediate scattering function.

#include "physics/analysis/centre_of_mass_loops.hpp"
#include "physics/analysis/members.hpp"
#include "runtime/device/exact_sum.hpp"
#include "runtime/exact/math.hpp"

namespace perdure::engine {

// The members as they are now, and where they were at a time origin.
struct TrackedMembers {
  ParticleArrays particles;
  Members members;
  Box box;
  Vec3d* origins;       // by place, in fractions of the box's edges
  const Vec3d* centre;  // that positions are measured from; may be null
  double unit;          // of length in the sums: a power of two, which keeps r^4 within a float's range

  HD Vec3d unwrapped(std::uint32_t slot) const {
    return unwrapped_in_edges(particles, box, slot) - (centre != nullptr ? *centre : Vec3d{});
  }
  HD Vec3d displacement(std::uint32_t slot, std::uint32_t place) const {
    return box.to_cartesian(unwrapped(slot) - origins[place]) / unit;
  }
};

struct SetOrigin {
  static constexpr auto name = "displacements: set origin";
  TrackedMembers tracked;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t place = tracked.members.place_of(tracked.particles, slot);
    if (place != Members::outside) tracked.origins[place] = tracked.unwrapped(slot);
  }
};

// Sums mass times displacement along each axis, and mass.
struct SumDrift {
  static constexpr auto name = "displacements: sum drift";
  static constexpr std::uint32_t parts = 4;
  TrackedMembers tracked;
  ExactSum* sums;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t place = tracked.members.place_of(tracked.particles, slot);
    if (place == Members::outside) return;
    const Real mass = tracked.particles.velocities[slot].mass;
    const Vec3 moved = tracked.displacement(slot, place).as<Real>();
    for (int axis = 0; axis < 3; ++axis) sums[axis].add(mass * moved[axis]);
    sums[3].add(mass);
  }
};

struct FindDrift {
  static constexpr auto name = "displacements: find drift";
  const ExactSum* sums;
  Vec3d* drift;

  HD void operator()(std::uint32_t /*thread*/) const { *drift = mass_weighted_mean(sums); }
};

// What is averaged over displacements: r^2 and r^4, or else cos(k x) over the axes for each k.
struct Moments {
  static constexpr std::uint32_t wave_numbers_max = 8;

  std::uint32_t wave_numbers = 0;
  double turns_per_length[wave_numbers_max]{};  // in the config's unit

  HD std::uint32_t count() const { return wave_numbers == 0 ? 2 : wave_numbers; }
  HD float of(Vec3d moved, double unit, std::uint32_t moment, int dimensions) const {
    if (wave_numbers == 0) {
      const double r2 = dot(moved, moved);
      return static_cast<float>(moment == 0 ? r2 : r2 * r2);
    }
    float sum = 0;
    for (int axis = 0; axis < dimensions; ++axis) {
      const double turns = turns_per_length[moment] * (unit * moved[axis]);
      sum += math::cos(static_cast<float>(2 * math::pi * (turns - math::rint(turns))));
    }
    return sum / static_cast<float>(dimensions);
  }
};

struct SumDisplacements {
  static constexpr auto name = "displacements: sum";
  TrackedMembers tracked;
  Moments moments;
  const Vec3d* drift;  // subtracted from each displacement; may be null
  ExactSum* sums;      // [moment][species]

  HD void operator()(std::uint32_t slot) const {
    const Members& members = tracked.members;
    const std::uint32_t place = members.place_of(tracked.particles, slot);
    if (place == Members::outside) return;
    const Vec3d moved = tracked.displacement(slot, place) - (drift != nullptr ? *drift : Vec3d{});
    ExactSum* own = sums + members.species_at(place);
    for (std::uint32_t moment = 0; moment < moments.count(); ++moment)
      own[std::size_t{moment} * members.species].add(
          moments.of(moved, tracked.unit, moment, tracked.box.dimensions));
  }
};

// Adds one sample's sums, in the config's units, to the totals of a lag.
struct AddMoments {
  static constexpr auto name = "displacements: add";
  const ExactSum* sums;
  Moments moments;
  std::uint32_t species;
  double unit;
  double* totals;

  HD void operator()(std::uint32_t i) const {
    const int power = moments.wave_numbers > 0 ? 0 : i < species ? 2 : 4;
    totals[i] += math::powi(unit, power) * sums[i].total();
  }
};

}  // namespace perdure::engine
