#pragma once

#include <concepts>

#include "physics/loops/pair_totals.hpp"

// What one pair contributes to its particle's totals. Both back ends' loops use only this.
namespace perdure::engine {

// The three forms of a pair kernel: see docs/kernels.md.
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
// A tabulated kernel loads its coefficients pair by pair, which does not vectorise on a CPU.
template <class K>
concept TableKernel = requires {
  requires K::is_tabulated;
};

// The compiled forms of a pair loop. All give the same forces.
enum class PairPath {
  int32_one_type,  // 32-bit sums; one type, and PairLaunch::is_simple
  int32,           // 32-bit sums
  int64,           // any kernel, with weights
  general          // the same, with the energy and the virial, clamping and fine positions
};
HD constexpr bool is_int32(PairPath path) {
  return path == PairPath::int32_one_type || path == PairPath::int32;
}

// `at_cutoff` holds the energy and the force there.
HD PairTerm shifted(PairTerm term, Real r2, const Cutoff& at_cutoff, Shift shift) {
  if (shift == Shift::force) {
    const Real r = math::sqrt(r2);
    term.force_over_r -= at_cutoff.force_shift / r;
    term.energy += at_cutoff.force_shift * (r - at_cutoff.cutoff);
  }
  term.energy -= at_cutoff.energy_shift;
  return term;
}

HD Cutoff cut_with(Cutoff cut, PairTerm at_cutoff, Shift shift) {
  cut.energy_shift = shift == Shift::none ? 0 : at_cutoff.energy;
  cut.force_shift = shift == Shift::force ? at_cutoff.force_over_r * cut.cutoff : 0;
  return cut;
}

template <class K>
HD PairTerm central_term(const Entry<K>& entry, const Pair& pair, Shift shift) {
  if constexpr (DistanceKernel<K>) {
    return shifted(entry.kernel(pair.r2), pair.r2, entry.cut, shift);
  } else {
    const PairTerm term = entry.kernel(pair);
    if (shift == Shift::none) return term;
    // The shift may depend on the particles, as it does on their charges.
    const Vec3 apart = (entry.cut.cutoff / math::sqrt(pair.r2)) * pair.separation;
    const Pair at_cutoff{pair.first, pair.second,    apart,      entry.cut.cutoff2,
                         pair.step,  pair.noise_key, pair.weight};
    return shifted(term, pair.r2, cut_with(entry.cut, entry.kernel(at_cutoff), shift), shift);
  }
}

// The energy, and the force on the first particle, for any form of kernel.
template <class K>
HD PairForce evaluate_pair(const Entry<K>& entry, const Pair& pair, Shift shift) {
  if constexpr (DistanceKernel<K> || CentralKernel<K>) {
    const PairTerm term = central_term(entry, pair, shift);
    return {term.energy, term.force_over_r * pair.separation};
  } else {
    return entry.kernel(pair);
  }
}

// Under a force limit every overlap must be pushed out. So NaN, from an overflow or from below a table,
// counts as an infinite repulsion, and particles on one spot are pushed apart along x.
HD void clamp_central(const ForceJob& job, Real cutoff, Real& force_over_r, Vec3& separation) {
  if (force_over_r != force_over_r) force_over_r = INFINITY;
  if (dot(separation, separation) == 0 && !math::is_finite(force_over_r)) separation = {cutoff, 0, 0};
  force_over_r = job.clamped(force_over_r, dot(separation, separation));
}

// Adds one list entry to its particle's totals: any kernel, any size of force.
template <class K, PairPath path>
HD void add_pair(const ForceJob& job, const PairLaunch& launch, const Metric& metric, std::uint32_t slot,
                 const PositionType& position, std::uint32_t list_entry, const PairTotals::Scales& scales,
                 PairTotals::Magnitudes& magnitudes, PairTotals& totals) {
  constexpr bool is_general = path == PairPath::general;
  const std::uint32_t other = list_entry & NeighborView::slot_mask;
  const PositionType other_position = job.particles.positions[other];
  const Entry<K>& entry = job.entry<K>(position.type * launch.types + other_position.type);
  Vec3 separation = metric.separation(position, other_position);
  if (is_general && launch.reads_fine_bits) separation = job.particles.refined(separation, slot, other);
  const Real r2 = dot(separation, separation);
  const Real weight = !is_int32(path) && launch.weighted
                          ? launch.weights[list_entry >> NeighborView::bond_distance_shift]
                          : 1;
  if (!(r2 < entry.cut.cutoff2) || other == slot || weight == 0) return;

  const auto has_lower_id = [&] {
    return job.particles.tags[slot].id_index < job.particles.tags[other].id_index;
  };
  const bool is_first = (DistanceKernel<K> && (!is_general || r2 > 0)) || has_lower_id();
  const Pair pair{{job.particles, is_first ? slot : other},
                  {job.particles, is_first ? other : slot},
                  is_first ? separation : -separation,
                  r2,
                  job.step,
                  job.noise_key,
                  weight};
  Real energy = 0, force_over_r = 0;
  Vec3 force;
  if constexpr (DistanceKernel<K> || CentralKernel<K>) {
    const PairTerm term = central_term(entry, pair, launch.shift);
    Vec3 along = pair.separation;
    energy = term.energy;
    force_over_r = weight * term.force_over_r;
    if (is_general && job.force_limit != 0) clamp_central(job, entry.cut.cutoff, force_over_r, along);
    force = force_over_r * along;
  } else {
    const PairForce result = entry.kernel(pair);
    const Vec3 torque = weight * (is_first ? result.torque_on_first : result.torque_on_second);
    energy = result.energy;
    force = weight * result.force_on_first;
    if constexpr (is_general) force = job.clamped(force);
    totals.torque.add({torque.x, torque.y, torque.z}, scales.torque);
  }
  if (!is_first) force = -force;
  const Real size = totals.force.add({force.x, force.y, force.z}, scales.force);
  magnitudes.add(DistanceKernel<K> ? scales.force * force_over_r
                                   : scales.force * size * launch.inverse_cutoff);

  if constexpr (is_general) {
    Real virial[6];
    virial_of(separation, force, virial);
    totals.virial.add(virial, scales.virial);
    totals.energy.add({weight * energy}, scales.energy);
    totals.pairs += size != 0 ? 1 : 0;
    totals.nearest2 = size != 0 ? math::min(totals.nearest2, r2) : totals.nearest2;
  }
}

// The force over the distance, in quanta. It is zero beyond the cutoff, and for the particle itself.
template <bool is_simple, class K>
HD Real int32_force_over_r(const Entry<K>& entry, Real r2, bool is_other, Shift shift, Real force_scale) {
  PairTerm term;
  if constexpr (is_simple && TableKernel<K>) {
    term.force_over_r = entry.kernel.table.template force_over_r<false>(r2);
  } else {
    term = entry.kernel(r2);
  }
  const Real force_over_r = force_scale * shifted(term, r2, entry.cut, shift).force_over_r;
  const bool is_near = r2 < entry.cut.cutoff2;
  const Real if_near = is_near ? force_over_r : 0;
  return is_other ? if_near : 0;
}

HD void add_to_statistics(const ForceJob& job, const PairLaunch& launch, std::uint32_t slot,
                          const PairTotals& totals, Real force_scale) {
  PairLaunch::Statistics& statistics = *launch.statistics;
  const Real near = PairLaunch::Statistics::near_steps * job.particles.geometry->position_step;
  if (totals.nearest2 < near * near) atomic_add(&statistics.near, 1U);
  if (totals.nearest2 < 0x1p-14f * near * near) atomic_add(&statistics.very_near, 1U);
  if (totals.pairs == 0 || job.particles.tags[slot].id_index % launch.sample_interval != 0) return;
  // Beyond 32 bits the magnitude depends on the order, and an estimate must do.
  const Real bound = launch.fits_32_bits(totals.magnitude)
                         ? totals.magnitude * launch.longest_cutoff / force_scale
                         : math::max(8 * totals.force.largest(), 0x1p32f / force_scale);
  atomic_add(&statistics.bounds[math::bit_cast<std::uint32_t>(bound) >> 23 & 0xFF], 1U);
  atomic_add(&statistics.pairs, totals.pairs);
  atomic_add(&statistics.pairs2, std::int64_t{totals.pairs} * totals.pairs);
}

// Returns the particle's force, and adds its torque, energy, virial and statistics to theirs.
template <class K, bool measure>
HD Vec3d finish_totals(const ForceJob& job, const PairLaunch& launch, std::uint32_t slot,
                       const PairTotals& totals, const PairTotals::Scales& scales) {
  if (!totals.force.is_finite() || !totals.torque.is_finite())
    job.report(job.particles.tags[slot].id_index, FaultReason::force_not_finite);
  if constexpr (VectorKernel<K>) {
    if (job.particles.torques != nullptr) job.particles.torques[slot] += totals.torque.vector(scales.torque);
  }
  if (measure && job.energy != nullptr) {
    // Each pair is listed under both of its particles.
    const auto half = [](const auto& sum, int part, Real scale) {
      return sum.is_finite() ? static_cast<Real>(sum.quanta[part]) * math::reciprocal(2 * scale) : NAN;
    };
    for (int part = 0; part < 6; ++part) job.virial[part].add(half(totals.virial, part, scales.virial));
    job.energy->add(half(totals.energy, 0, scales.energy));
    if (launch.statistics != nullptr) add_to_statistics(job, launch, slot, totals, scales.force);
  }
  return totals.force.vector(scales.force);
}

}  // namespace perdure::engine
