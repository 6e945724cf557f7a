#pragma once

#include <concepts>

#include "physics/kernels/force_job.hpp"

// What one pair contributes, and how a particle's contributions add up. Both back ends' loops use only this.
namespace perdure {

template <class K>
concept DistanceKernel = requires(const K kernel, Real r2) {
  { kernel(r2) } -> std::same_as<PairTerm>;
};
template <class K>
concept CentralKernel = requires(const K kernel, const Pair& pair) {
  { kernel(pair) } -> std::same_as<PairTerm>;
};
template <class K>
concept VectorKernel = requires(const K kernel, const Pair& pair) {
  { kernel(pair) } -> std::same_as<PairForce>;
};
// Loads its coefficients pair by pair, which does not vectorise on a CPU.
template <class K>
concept TableKernel = requires {
  requires K::is_tabulated;
};

// The compiled forms of a pair loop. All give the same forces.
enum class PairPath {
  plain,    // 32-bit sums; one type, no tilt, no force shift
  narrow,   // 32-bit sums
  wide,     // any kernel, with weights and clamping
  measured  // the same, with the energy and the virial
};
HD constexpr bool is_narrow(PairPath path) { return path == PairPath::plain || path == PairPath::narrow; }
// For a DistanceKernel, in a step that measures nothing.
constexpr bool allows_narrow(bool weighted, double force_limit) { return !weighted && force_limit == 0; }

// `at_cutoff` holds the energy and the force there.
HD PairTerm shifted(PairTerm term, Real r2, const Cut& at_cutoff, Shift shift) {
  if (shift == Shift::force) {
    const Real r = math::sqrt(r2);
    term.force_over_r -= at_cutoff.force_shift / r;
    term.energy += at_cutoff.force_shift * (r - at_cutoff.cutoff);
  }
  term.energy -= at_cutoff.energy_shift;
  return term;
}

HD Cut cut_with(Cut cut, PairTerm at_cutoff, Shift shift) {
  cut.energy_shift = shift == Shift::none ? 0 : at_cutoff.energy;
  cut.force_shift = shift == Shift::force ? at_cutoff.force_over_r * cut.cutoff : 0;
  return cut;
}

// The pair's first particle's view of it, for any form of kernel.
template <class K>
HD PairForce evaluate_pair(const Entry<K>& entry, const Pair& pair, Shift shift) {
  if constexpr (DistanceKernel<K>) {
    const PairTerm term = shifted(entry.kernel(pair.r2), pair.r2, entry.cut, shift);
    return {term.energy, term.force_over_r * pair.separation};
  } else if constexpr (CentralKernel<K>) {
    PairTerm term = entry.kernel(pair);
    if (shift != Shift::none) {
      // The shift may depend on the particles, as it does on their charges.
      const Vec3 apart = (entry.cut.cutoff / math::sqrt(pair.r2)) * pair.separation;
      const Pair at_cutoff{pair.first, pair.second, apart, entry.cut.cutoff2, pair.step, pair.noise_key};
      term = shifted(term, pair.r2, cut_with(entry.cut, entry.kernel(at_cutoff), shift), shift);
    }
    return {term.energy, term.force_over_r * pair.separation};
  } else {
    return entry.kernel(pair);
  }
}

// A particle's totals, in quanta.
struct PairTotals {
  Quanta3 force{}, torque{};
  std::int64_t measured[7]{};    // the virial's six components, then the energy
  std::uint32_t overflowed = 0;  // a bit for each of those
};

// Adds one list entry to its particle's totals: any kernel, any size of force.
template <class K, bool measure>
HD void add_pair(const ForceJob& job, const PairLaunch& launch, const Metric& metric, std::uint32_t slot,
                 const Site& site, std::uint32_t list_entry, PairTotals& totals) {
  const std::uint32_t other = list_entry & NeighborView::slot_mask;
  const Site other_site = job.particles.sites[other];
  const Entry<K>& entry = job.entry<K>(site.type * launch.types + other_site.type);
  const Vec3 separation = metric.separation(site, other_site);
  const Real r2 = dot(separation, separation);
  const Real weight = launch.weighted ? launch.weights[list_entry >> NeighborView::bond_distance_shift] : 1;
  if (!(r2 < entry.cut.cutoff2) || other == slot || weight == 0) return;

  bool is_first = true;
  if constexpr (!DistanceKernel<K>) is_first = job.particles.tags[slot].rank < job.particles.tags[other].rank;
  const Pair pair{{job.particles, is_first ? slot : other},
                  {job.particles, is_first ? other : slot},
                  is_first ? separation : -separation,
                  r2,
                  job.step,
                  job.noise_key};
  const PairForce result = evaluate_pair(entry, pair, launch.shift);
  const Vec3 force = job.clamped((is_first ? weight : -weight) * result.force_on_first);
  totals.force = wrapping_add(totals.force, job.quanta(force, job.force_scale, slot));
  if constexpr (VectorKernel<K>) {
    const Vec3 torque = weight * (is_first ? result.torque_on_first : result.torque_on_second);
    totals.torque = wrapping_add(totals.torque, job.quanta(torque, job.energy_scale, slot));
  }

  if constexpr (measure) {
    Real virial[6];
    virial_of(separation, force, virial);
    for (int part = 0; part < 7; ++part) {
      const Real quanta = job.energy_scale * (part < 6 ? virial[part] : weight * result.energy);
      totals.measured[part] = wrapping_add(totals.measured[part], round64(fits(quanta) ? quanta : 0));
      if (!fits(quanta)) totals.overflowed |= 1U << part;
    }
  }
}

// The usual case in 32-bit integers, which gives add_pair's numbers as long as `is_exact`.
struct NarrowTotals {
  static constexpr Real range = 0.99f * 0x1p31f;

  std::uint32_t x = 0, y = 0, z = 0;
  Real bound = 0;  // the sum of |force_over_r| in quanta; its rounding can only decide who does the work

  HD bool is_exact(Real longest_cutoff) const { return bound * longest_cutoff < range; }
  HD Quanta3 force() const { return Vector3<std::uint32_t>{x, y, z}.as<std::int32_t>().as<std::int64_t>(); }
};

// In quanta; zero for a pair that does not count.
template <class K>
HD Real narrow_force_over_r(const Entry<K>& entry, Real r2, bool is_other, Shift shift, Real force_scale) {
  const Real force_over_r = force_scale * shifted(entry.kernel(r2), r2, entry.cut, shift).force_over_r;
  const bool is_near = r2 < entry.cut.cutoff2;
  const Real if_near = is_near ? force_over_r : 0;
  return is_other ? if_near : 0;
}

// These add up to zero over all particles.
HD std::uint32_t checksum_of(Quanta3 force) {
  const Vector3<std::uint32_t> low = force.as<std::uint32_t>();
  return low.x + 0x9E3779B1U * low.y + 0x85EBCA6BU * low.z;
}

template <class K, bool measure>
HD void store_totals(const ForceJob& job, std::uint32_t slot, const PairTotals& totals) {
  job.add_force(slot, totals.force);
  if constexpr (VectorKernel<K>) {
    if (job.particles.torques != nullptr)
      job.particles.torques[slot] = wrapping_add(job.particles.torques[slot], totals.torque);
  }
  if constexpr (measure) {
    for (int part = 0; part < 7; ++part) {
      // Each pair is met twice.
      const Real half = static_cast<Real>(totals.measured[part]) / (2 * job.energy_scale);
      (part < 6 ? job.virial[part] : *job.energy).add((totals.overflowed >> part & 1) != 0 ? NAN : half);
    }
  }
}

// Whether the launch should stop because the list is stale. One thread also tells the host.
HD bool heed_staleness(const ForceJob& job, const PairLaunch& launch, bool is_reporter,
                       std::uint32_t steps_done = 0) {
  if (launch.mailbox == nullptr) return false;
  const Status& status = *job.report.status;
  const std::uint32_t now = job.report.step_in_batch, mark = status.stale;
  const bool is_stale = mark != 0 && (launch.strides == 0 || mark != Status::stale_mark(now + 1));
  if (is_reporter && (is_stale || steps_done + 1 >= launch.strides)) {
    const bool is_troubled = status.outgrown != 0 || status.fault < Fault{now, Phase::forces}.key();
    const News news{is_stale, is_troubled, steps_done, math::min(status.neighbors_peak, News::neighbors_max)};
    *launch.mailbox = std::uint64_t{launch.ticket} << 32 | math::bit_cast<std::uint32_t>(news);
  }
  return is_stale;
}

}  // namespace perdure
