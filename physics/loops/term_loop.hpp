#pragma once

#include "physics/loops/force_job.hpp"
#include "physics/loops/term_list.hpp"
#include "runtime/device/for_each.hpp"

// Bonds, angles and dihedrals. Each member of a term computes the whole term, which costs less than atomics.
namespace perdure::engine {

// The bond vector bonds[k] runs from member k to member k + 1, and forces[k] is -dU/d(bonds[k]).
template <int members>
struct TermForces {
  Real energy = 0;
  Vec3 forces[members - 1]{};

  // For members on one line, where the force has no direction. An energy that is not finite must still be
  // reported.
  HD static TermForces collinear(AngleTerm term) {
    return {term.energy, {{math::is_finite(term.energy) ? 0 : NAN, 0, 0}}};
  }
};

template <class K>
HD TermForces<2> evaluate_term(const K& kernel, const Vec3 (&bonds)[1], const ForceJob& job) {
  const Real r2 = dot(bonds[0], bonds[0]);
  const PairTerm term = kernel(r2);
  return {term.energy, {job.clamped(term.force_over_r, r2) * bonds[0]}};
}

template <class K>
HD TermForces<3> evaluate_term(const K& kernel, const Vec3 (&bonds)[2], const ForceJob& job) {
  // A length to the fourth power would leave the range of a float in units such as metres.
  const Real per_length = job.particles.geometry->per_length;
  const Vec3 a = -per_length * bonds[0];
  const Vec3 b = per_length * bonds[1];
  const Vec3 normal = cross(a, b);
  const Real area = norm(normal);
  const AngleTerm term = kernel(math::atan2(area, dot(a, b)));
  if (area == 0) return TermForces<3>::collinear(term);
  const Vec3 axis = normal / area;
  const Real torque = per_length * term.torque;
  return {term.energy,
          {job.clamped((torque / dot(a, a)) * cross(axis, a)),
           job.clamped((torque / dot(b, b)) * cross(axis, b))}};
}

// The IUPAC angle: 0 for cis, pi for trans. The gradient is Blondel and Karplus's (1996).
template <class K>
HD TermForces<4> evaluate_term(const K& kernel, const Vec3 (&bonds)[3], const ForceJob& job) {
  const Real axis2 = dot(bonds[1], bonds[1]);
  const Vec3 axis = bonds[1] / math::sqrt(axis2);
  const Vec3 m = cross(bonds[0], axis);
  const Vec3 n = cross(axis, bonds[2]);
  const AngleTerm term = kernel(math::atan2(dot(bonds[0], n), dot(m, n)));
  if (dot(m, m) == 0 || dot(n, n) == 0) return TermForces<4>::collinear(term);
  const Vec3 first = (term.torque / dot(m, m)) * m;
  const Vec3 last = (term.torque / dot(n, n)) * n;
  const Vec3 middle = -(dot(bonds[0], bonds[1]) / axis2) * first - (dot(bonds[2], bonds[1]) / axis2) * last;
  return {term.energy, {job.clamped(first), job.clamped(middle), job.clamped(last)}};
}

template <class K, int members>
struct TermLoop {
  ForceJob job;
  TermList terms;

  HD void operator()(std::uint32_t index) const {
    const std::uint32_t first = terms.starts[index];
    const std::uint32_t end = terms.starts[index + 1];
    if (job.skips_for_stale_list() || (first == end && !job.sets_forces)) return;
    const std::uint32_t slot = slot_of(index);
    Vec3d total = job.total_force(slot, {});
    for (std::uint32_t next = first; next < end; ++next)
      total += force_on(slot, terms.records + next * TermList::record_words(members));
    job.particles.forces[slot] = total;
  }

  HD std::uint32_t slot_of(std::uint32_t index) const {
    return terms.is_by_slot ? index : job.particles.slots[index];
  }

  // The first member also adds the term's energy and virial.
  HD Vec3d force_on(std::uint32_t slot, const std::uint32_t* record) const {
    const ParticleArrays& particles = job.particles;
    const Geometry& geometry = *particles.geometry;
    const std::uint32_t term = record[TermList::membership] / members;
    const auto member = static_cast<int>(record[TermList::membership] % members);
    std::uint32_t slots[members]{};
    for (int k = 0; k + 1 < members; ++k) slots[k] = slot_of(record[TermList::other_members + k]);
    // The particle takes its own place among the others. Fixed indices keep the array in registers.
    for (int k = members - 1; k >= 0; --k)
      slots[k] = k == member ? slot : k > member ? slots[math::max(k - 1, 0)] : slots[k];
    Vec3 bonds[members - 1];
    for (int k = 0; k + 1 < members; ++k) {
      bonds[k] = particles.refined(
          geometry.to_length.separation(particles.positions[slots[k + 1]], particles.positions[slots[k]]),
          slots[k + 1], slots[k]);
      const bool is_short = 4 * dot(bonds[k], bonds[k]) < geometry.max_cutoff2;
      if (is_short || keeps_its_image(std::size_t{term} * (members - 1) + k, slots + k)) continue;
      job.report(particles.tags[slots[k]].id_index, FaultReason::term_too_long);
      return {};
    }

    const TermForces<members> result = evaluate_term(job.entry<K>(record[TermList::type]).kernel, bonds, job);
    const bool measures = job.energy != nullptr && member == 0;
    Vec3 inward{}, outward{};
    for (int k = 0; k + 1 < members; ++k) {
      if (member == k) outward = result.forces[k];
      if (member == k + 1) inward = result.forces[k];
      if (measures) add_virial(bonds[k], result.forces[k]);
    }
    if (measures) job.energy->add(result.energy);
    return job.checked(inward - outward, slot);
  }

  // Past half the box, the nearest image is another one, and may look short again.
  HD bool keeps_its_image(std::size_t bond, const std::uint32_t* ends) const {
    const ParticleArrays& particles = job.particles;
    return (terms.windings != nullptr ? terms.windings[bond] : 0) ==
           winding(particles.positions[ends[1]], particles.tags[ends[1]].image, particles.positions[ends[0]],
                   particles.tags[ends[0]].image);
  }

  HD void add_virial(Vec3 bond, Vec3 force) const {
    Real virial[6];
    virial_of(bond, force, virial);
    for (int part = 0; part < 6; ++part) job.virial[part].add(virial[part]);
  }
};

template <class K, int members>
void launch_terms(Device& device, const ForceJob& job, const TermList& terms) {
  for_each(device, K::name, job.particles.count, TermLoop<K, members>{job, terms});
}

}  // namespace perdure::engine
