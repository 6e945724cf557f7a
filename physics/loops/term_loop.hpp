#pragma once

#include "physics/loops/force_job.hpp"
#include "runtime/device/for_each.hpp"

// Bonds, angles and dihedrals. Each member of a term works it out for itself, which costs less than atomics.
namespace perdure::engine {

// arms[k] runs from member k to member k + 1; pulls[k] is -dU/d(arms[k]).
template <int members>
struct TermForces {
  Real energy = 0;
  Vec3 pulls[members - 1]{};

  // There is no side to bend to. A kernel that has no value there must still be reported.
  HD static TermForces in_line(AngleTerm term) {
    return {term.energy, {{math::is_finite(term.energy) ? 0 : NAN, 0, 0}}};
  }
};

template <class K>
HD TermForces<2> evaluate_term(const K& kernel, const Vec3 (&arms)[1], const ForceJob& job) {
  const Real r2 = dot(arms[0], arms[0]);
  const PairTerm term = kernel(r2);
  return {term.energy, {job.clamped(term.force_over_r, r2) * arms[0]}};
}

template <class K>
HD TermForces<3> evaluate_term(const K& kernel, const Vec3 (&arms)[2], const ForceJob& job) {
  // A length to the fourth power would leave the range of a float in units such as metres.
  const Real per_length = job.particles.geometry->per_length;
  const Vec3 a = -per_length * arms[0];
  const Vec3 b = per_length * arms[1];
  const Vec3 normal = cross(a, b);
  const Real area = norm(normal);
  const AngleTerm term = kernel(math::atan2(area, dot(a, b)));
  if (area == 0) return TermForces<3>::in_line(term);
  const Vec3 axis = normal / area;
  const Real torque = per_length * term.torque;
  return {term.energy,
          {job.clamped((torque / dot(a, a)) * cross(axis, a)),
           job.clamped((torque / dot(b, b)) * cross(axis, b))}};
}

// The IUPAC angle: 0 for cis, pi for trans. The gradient is Blondel and Karplus's (1996).
template <class K>
HD TermForces<4> evaluate_term(const K& kernel, const Vec3 (&arms)[3], const ForceJob& job) {
  const Real axis2 = dot(arms[1], arms[1]);
  const Vec3 axis = arms[1] / math::sqrt(axis2);
  const Vec3 m = cross(arms[0], axis);
  const Vec3 n = cross(axis, arms[2]);
  const AngleTerm term = kernel(math::atan2(dot(arms[0], n), dot(m, n)));
  if (dot(m, m) == 0 || dot(n, n) == 0) return TermForces<4>::in_line(term);
  const Vec3 first = (term.torque / dot(m, m)) * m;
  const Vec3 last = (term.torque / dot(n, n)) * n;
  const Vec3 middle = -(dot(arms[0], arms[1]) / axis2) * first - (dot(arms[2], arms[1]) / axis2) * last;
  return {term.energy, {job.clamped(first), job.clamped(middle), job.clamped(last)}};
}

template <class K, int members>
struct TermLoop {
  ForceJob job;
  TermList terms;

  HD void operator()(std::uint32_t id_index) const {
    const std::uint32_t first = terms.starts[id_index];
    const std::uint32_t end = terms.starts[id_index + 1];
    if (job.is_in_vain() || (first == end && !job.overwrite)) return;
    const std::uint32_t slot = job.particles.slots[id_index];
    Vec3d total = job.total_force(slot, {});
    for (std::uint32_t next = first; next < end; ++next) {
      const std::uint32_t membership = terms.memberships[next];
      total += force_on(membership / members, static_cast<int>(membership % members));
    }
    job.particles.forces[slot] = total;
  }

  // The first member also adds the term's energy and virial.
  HD Vec3d force_on(std::uint32_t term, int member) const {
    const ParticleArrays& particles = job.particles;
    const Geometry& geometry = *particles.geometry;
    const std::uint32_t* id_indices = terms.members + std::size_t{term} * members;
    std::uint32_t slots[members];
    for (int k = 0; k < members; ++k) slots[k] = particles.slots[id_indices[k]];
    Vec3 arms[members - 1];
    for (int k = 0; k + 1 < members; ++k) {
      arms[k] = particles.refined(
          geometry.to_length.separation(particles.positions[slots[k + 1]], particles.positions[slots[k]]),
          slots[k + 1], slots[k]);
      const bool is_short = 4 * dot(arms[k], arms[k]) < geometry.reach2;
      if (is_short || keeps_its_image(std::size_t{term} * (members - 1) + k, slots + k)) continue;
      job.report(id_indices[k], FaultReason::term_too_long);
      return {};
    }

    const TermForces<members> result = evaluate_term(job.entry<K>(terms.types[term]).kernel, arms, job);
    const bool measures = job.energy != nullptr && member == 0;
    Vec3 inward{}, outward{};
    for (int k = 0; k + 1 < members; ++k) {
      if (member == k) outward = result.pulls[k];
      if (member == k + 1) inward = result.pulls[k];
      if (measures) add_virial(arms[k], result.pulls[k]);
    }
    if (measures) job.energy->add(result.energy);
    return job.checked(inward - outward, particles.slots[id_indices[member]]);
  }

  // Past half the box, the nearest image is another one, and may look short again.
  HD bool keeps_its_image(std::size_t arm, const std::uint32_t* ends) const {
    const ParticleArrays& particles = job.particles;
    return (terms.windings != nullptr ? terms.windings[arm] : 0) ==
           winding(particles.positions[ends[1]], particles.tags[ends[1]].image, particles.positions[ends[0]],
                   particles.tags[ends[0]].image);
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

}  // namespace perdure::engine
