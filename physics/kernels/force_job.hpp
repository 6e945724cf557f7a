#pragma once

#include <cstdint>

#include "physics/kernels/body.hpp"
#include "physics/neighbors/neighbor_view.hpp"
#include "physics/particles/status.hpp"
#include "runtime/exact/exact_sum.hpp"

namespace perdure {

// Where a pair of types is cut, and what is taken off there.
struct alignas(16) Cut {
  Real cutoff2 = 0, cutoff = 0;
  Real energy_shift = 0, force_shift = 0;
};

// A kernel with the parameters of one type, or one pair of types.
template <class Kernel>
struct Entry {
  Cut cut;
  Kernel kernel;
};

enum class Shift { none, energy, force };

struct Stride;

struct PairLaunch {
  NeighborView list;
  std::uint32_t types = 1;
  Real longest_cutoff = 0;
  Shift shift = Shift::none;
  bool tilted = false;
  bool weighted = false;  // whether entries carry a bond distance
  Real weights[4]{1, 1, 1, 1};
  int lanes_log2 = 0;  // GPU threads that share a particle

  // If not null, the launch posts News here, and goes no further if the list is stale.
  volatile std::uint64_t* mailbox = nullptr;
  std::uint32_t ticket = 0;

  const Stride* stride = nullptr;  // on the host
  std::uint32_t strides = 0;       // how many steps it may take; 0 without a stride

  // Neither tilt nor a force shift, which cost a loop more for every pair.
  HD bool is_upright() const { return !tilted && shift != Shift::force; }
};

struct TermList {
  const std::uint32_t* types = nullptr;
  const std::uint32_t* members = nullptr;  // ranks
  // Where each rank stands in `members`: from memberships[starts[rank]] to before memberships[starts[rank +
  // 1]].
  const std::uint32_t* starts = nullptr;
  const std::uint32_t* memberships = nullptr;
};

// Where an external force acts.
struct Field {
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

  // Powers of two: quanta per unit of force, and per unit of energy or torque.
  Real force_scale = 1, energy_scale = 1;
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
  HD Quanta3 total_force(std::uint32_t slot, Quanta3 own) const {
    return overwrite ? own : wrapping_add(particles.forces[slot], own);
  }
  HD void add_force(std::uint32_t slot, Quanta3 own) const {
    particles.forces[slot] = total_force(slot, own);
  }

  // Odd in its argument, so that it keeps a pair's forces opposite.
  HD Vec3 clamped(Vec3 force) const {
    if (force_limit == 0) return force;
    const Vec3 finite{within_float(force.x), within_float(force.y), within_float(force.z)};
    const double size = norm(finite.as<double>());
    return size > force_limit ? ((force_limit / size) * finite.as<double>()).as<Real>() : finite;
  }

  // Reports the particle if the contribution is out of range.
  HD Quanta3 quanta(Vec3 value, Real scale, std::uint32_t slot) const {
    const Vec3 scaled = scale * value;
    if (fits(scaled)) return round64(scaled);
    report(particles.tags[slot].rank, Reason::force_out_of_range);
    return {};
  }

 private:
  HD static Real within_float(Real x) {
    return x > 0x1p127f ? 0x1p127f : x < -0x1p127f ? -0x1p127f : math::is_finite(x) ? x : 0;
  }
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

}  // namespace perdure
