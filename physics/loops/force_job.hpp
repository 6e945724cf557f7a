#pragma once

#include <cstdint>

#include "physics/api/body.hpp"
#include "physics/neighbors/neighbor_view.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/exact_sum.hpp"

namespace perdure::engine {

// Where a pair of types is cut, and what is taken off there.
struct alignas(16) Cutoff {
  Real cutoff2 = 0, cutoff = 0;
  Real energy_shift = 0, force_shift = 0;
};

// A kernel with the parameters of one type, or one pair of types.
template <class Kernel>
struct Entry {
  Cutoff cut;
  Kernel kernel;
};

struct FusedStep;

struct PairLaunch {
  // What the particles feel, from neighbours that exert a force.
  struct Census {
    // Of a sample: by binary exponent, the sum of |force| / r times the longest cutoff; and the sums of the
    // count of neighbours and of its square.
    std::uint32_t bounds[256];
    std::int64_t pairs, pairs2;
    // How many particles have one within `near_steps` of a PositionType's resolution, and within 1/128 of
    // that.
    std::uint32_t near, very_near;

    // A Lennard-Jones force changes by 1e-5 when the distance does by 1e-6.
    static constexpr Real near_steps = 0x1p21f;
  };

  NeighborView list;
  std::uint32_t types = 1;
  Real longest_cutoff = 0, inverse_cutoff = 0;
  Shift shift = Shift::none;
  bool tilted = false;
  bool piecewise = false;  // a table has breaks
  bool weighted = false;   // whether entries carry a bond distance
  Real weights[4]{1, 1, 1, 1};
  int lanes_log2 = 0;  // GPU threads that share a particle

  // How contributions are rounded: see PairTotals and PairRounding.
  Real force_scale = 1, energy_scale = 1;  // of the first pass
  Real bound_min = 0;                      // in quanta
  Real magnitude_start = 0;
  bool reads_fine_bits = false;  // for pairs too near for 32 bits of the box
  Census* census = nullptr;      // in a measured step only
  std::uint32_t census_interval = 1;

  // If not null, the launch posts StepReport here, and goes no further if the list is stale.
  volatile std::uint64_t* mailbox = nullptr;
  std::uint32_t ticket = 0;

  const FusedStep* stride = nullptr;  // on the host
  std::uint32_t strides = 0;          // how many steps it may take; 0 without a stride

  // No tilt, force shift or breaks, which cost a loop more for every pair.
  HD bool is_upright() const { return !tilted && !piecewise && shift != Shift::force; }
  // Of a particle's sum of |force| / r, in quanta. False for NaN.
  HD bool fits_32_bits(Real magnitude) const { return magnitude * longest_cutoff < 0.99f * 0x1p31f; }
};

struct TermList {
  const std::uint32_t* types = nullptr;
  const std::uint32_t* members = nullptr;  // id_indices
  // Where each id_index stands in `members`: from memberships[starts[id_index]] to before
  // memberships[starts[id_index + 1]].
  const std::uint32_t* starts = nullptr;
  const std::uint32_t* memberships = nullptr;
  const std::uint32_t* windings = nullptr;  // of each arm when the run began; null if all are zero
};

// Where an external force acts.
struct ExternalTargets {
  Group group;
  const std::uint32_t* entry_of_type = nullptr;
};

// One force's share of one step.
struct ForceJob {
  ParticleArrays particles;
  const void* entries = nullptr;  // an Entry for each type or pair of types
  Step step{};
  std::uint64_t noise_key = 0;
  FaultReporter report{};

  Real force_limit = 0;          // if not zero, each contribution is clamped to it
  bool overwrite = false;        // the first force of a step sets the whole force array; the others add to it
  bool precedes_leader = false;  // so that the list may turn out stale, and the step be repeated

  // Null unless this step is measured.
  ExactSum* energy = nullptr;
  ExactSum* virial = nullptr;  // xx, yy, zz, xy, xz, yz

  template <class Kernel>
  HD const Entry<Kernel>& entry(std::uint32_t index) const {
    return static_cast<const Entry<Kernel>*>(entries)[index];
  }

  HD bool is_in_vain() const { return precedes_leader && report.status->stale != 0; }
  // Forces are added in one fixed order, by one thread a particle, so this sum needs no integers.
  HD Vec3d total_force(std::uint32_t slot, Vec3d own) const {
    return overwrite ? own : particles.forces[slot] + own;
  }
  HD void add_force(std::uint32_t slot, Vec3d own) const { particles.forces[slot] = total_force(slot, own); }

  // Both are odd in the force, so that they keep a pair's forces opposite. A NaN stays one.
  HD Real clamped(Real force_over_r, Real r2) const {
    if (force_limit == 0) return force_over_r;
    const Real most = force_limit / math::sqrt(r2);
    return force_over_r > most ? most : force_over_r < -most ? -most : force_over_r;
  }
  HD Vec3 clamped(Vec3 force) const {
    if (force_limit == 0) return force;
    // Infinity times a direction gives NaN where that direction has a zero.
    const Vec3d endless{sign_if_infinite(force.x), sign_if_infinite(force.y), sign_if_infinite(force.z)};
    if (dot(endless, endless) > 0) return ((force_limit / norm(endless)) * endless).as<Real>();
    const double size = norm(force.as<double>());
    return size > force_limit ? ((force_limit / size) * force.as<double>()).as<Real>() : force;
  }

  // Reports the particle if the force or torque is not finite.
  HD Vec3d checked(Vec3 value, std::uint32_t slot) const {
    if (is_finite(value)) return value.as<double>();
    report(particles.tags[slot].id_index, FaultReason::force_not_finite);
    return {};
  }

 private:
  HD static double sign_if_infinite(Real x) { return x == INFINITY ? 1 : x == -INFINITY ? -1 : 0; }
};

// The six components of r f that the virial keeps.
HD void virial_of(Vec3 r, Vec3 f, Real (&components)[6]) {
  components[0] = r.x * f.x;
  components[1] = r.y * f.y;
  components[2] = r.z * f.z;
  components[3] = r.x * f.y;
  components[4] = r.x * f.z;
  components[5] = r.y * f.z;
}

}  // namespace perdure::engine
