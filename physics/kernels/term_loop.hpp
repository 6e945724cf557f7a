#pragma once

#include "physics/kernels/force_job.hpp"
#include "runtime/device/for_each.hpp"

// Bonds, angles and dihedrals. Each member of a term works it out for itself, which costs less than atomics.
namespace perdure {

// arms[k] runs from member k to member k + 1; pulls[k] is -dU/d(arms[k]).
template <int members>
struct TermForces {
  Real energy = 0;
  Vec3 pulls[members - 1]{};
};

template <class K>
HD TermForces<2> evaluate_term(const K& kernel, const Vec3 (&arms)[1]) {
  const PairTerm term = kernel(dot(arms[0], arms[0]));
  return {term.energy, {term.force_over_r * arms[0]}};
}

template <class K>
HD TermForces<3> evaluate_term(const K& kernel, const Vec3 (&arms)[2]) {
  const Vec3 a = -arms[0];
  const Vec3 b = arms[1];
  const Vec3 normal = cross(a, b);
  const Real area = norm(normal);
  const AngleTerm term = kernel(math::atan2(area, dot(a, b)));
  if (area == 0) return {term.energy};  // in line, there is no side to bend to
  const Vec3 axis = normal / area;
  return {term.energy,
          {(term.torque / dot(a, a)) * cross(axis, a), (term.torque / dot(b, b)) * cross(axis, b)}};
}

// The IUPAC angle: 0 for cis, pi for trans. The gradient is Blondel and Karplus's (1996).
template <class K>
HD TermForces<4> evaluate_term(const K& kernel, const Vec3 (&arms)[3]) {
  const Real axis2 = dot(arms[1], arms[1]);
  const Vec3 axis = arms[1] / math::sqrt(axis2);
  const Vec3 m = cross(arms[0], axis);
  const Vec3 n = cross(axis, arms[2]);
  const AngleTerm term = kernel(math::atan2(dot(arms[0], n), dot(m, n)));
  if (dot(m, m) == 0 || dot(n, n) == 0) return {term.energy};
  const Vec3 first = (term.torque / dot(m, m)) * m;
  const Vec3 last = (term.torque / dot(n, n)) * n;
  return {term.energy,
          {first, -(dot(arms[0], arms[1]) / axis2) * first - (dot(arms[2], arms[1]) / axis2) * last, last}};
}

template <class K, int members>
struct TermLoop {
  ForceJob job;
  TermList terms;

  HD void operator()(std::uint32_t rank) const {
    const std::uint32_t first = terms.starts[rank];
    const std::uint32_t end = terms.starts[rank + 1];
    if (job.is_in_vain() || (first == end && !job.overwrite)) return;
    const std::uint32_t slot = job.particles.slots[rank];
    Quanta3 total = job.total_force(slot, {});
    for (std::uint32_t next = first; next < end; ++next) {
      const std::uint32_t membership = terms.memberships[next];
      total = wrapping_add(total, force_on(membership / members, static_cast<int>(membership % members)));
    }
    job.particles.forces[slot] = total;
  }

  // The first member also adds the term's energy and virial.
  HD Quanta3 force_on(std::uint32_t term, int member) const {
    const ParticleArrays& particles = job.particles;
    const std::uint32_t* ranks = terms.members + std::size_t{term} * members;
    std::uint32_t slots[members];
    for (int k = 0; k < members; ++k) slots[k] = particles.slots[ranks[k]];
    Vec3 arms[members - 1];
    for (int k = 0; k + 1 < members; ++k) {
      arms[k] =
          particles.geometry->to_length.separation(particles.sites[slots[k + 1]], particles.sites[slots[k]]);
      if (dot(arms[k], arms[k]) < particles.geometry->reach2) continue;
      job.report(ranks[k], Reason::term_too_long);
      return {};
    }

    const TermForces<members> result = evaluate_term(job.entry<K>(terms.types[term]).kernel, arms);
    const bool measures = job.energy != nullptr && member == 0;
    // Both ends of an arm round the same pull, so that the forces add up to exactly zero.
    Quanta3 force{};
    for (int k = 0; k + 1 < members; ++k) {
      const Vec3 pull = job.clamped(result.pulls[k]);
      const Quanta3 quanta =
          job.quanta(pull, job.force_scale, ranks[k] < ranks[k + 1] ? slots[k] : slots[k + 1]);
      if (member == k) force -= quanta;
      if (member == k + 1) force += quanta;
      if (measures) add_virial(arms[k], pull);
    }
    if (measures) job.energy->add(result.energy);
    return force;
  }

  HD void add_virial(Vec3 arm, Vec3 pull) const {
    Real virial[6];
    virial_of(arm, pull, virial);
    for (int part = 0; part < 6; ++part) job.virial[part].add(virial[part]);
  }
};

template <class K, int members>
void launch_terms(Device& device, const ForceJob& job, const TermList& terms) {
  for_each(device, K::name, job.particles.count, TermLoop<K, members>{job, terms});
}

}  // namespace perdure
