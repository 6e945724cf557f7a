#pragma once

#include "physics/loops/force_job.hpp"
#include "physics/loops/term_list.hpp"
#include "runtime/device/for_each.hpp"

// The loop that computes each bond, angle or dihedral.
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

  HD bool begin() { return job.begin(); }
  HD bool starts_early() const { return job.follows_a_force(); }

  HD void operator()(std::uint32_t index) const {
    constexpr std::size_t words = TermList::record_words(members);
    const Record<words> record = reinterpret_cast<const Record<words>*>(terms.records)[index];
    std::uint32_t slots[members];
    for (int k = 0; k < members; ++k) slots[k] = terms.slot_of(job.particles, record.words[TermList::members + k]);

    const TermForces<members> result = evaluate(record.words[TermList::number], record.words[TermList::type], slots);
    for (int k = 0; k < members; ++k) {
      const Vec3 inward = k > 0 ? result.forces[math::max(k - 1, 0)] : Vec3{};
      const Vec3 outward = k + 1 < members ? result.forces[math::min(k, members - 2)] : Vec3{};
      terms.forces[record.words[TermList::members + members + k]] = job.checked(inward - outward, slots[k]);
    }
  }

  HD TermForces<members> evaluate(std::uint32_t term, std::uint32_t type, const std::uint32_t (&slots)[members]) const {
    const ParticleArrays& particles = job.particles;
    const Geometry& geometry = *particles.geometry;
    PositionType positions[members];
    for (int k = 0; k < members; ++k) positions[k] = particles.positions[slots[k]];
    Vec3 bonds[members - 1];
    for (int k = 0; k + 1 < members; ++k) {
      bonds[k] = particles.refined(geometry.to_length.separation(positions[k + 1], positions[k]), slots[k + 1], slots[k]);
      const bool is_short = 4 * dot(bonds[k], bonds[k]) < geometry.max_cutoff2;
      if (is_short || keeps_its_image(std::size_t{term} * (members - 1) + k, slots + k)) continue;
      job.report(particles.tags[slots[k]].id_index, FaultReason::term_too_long);
      return {};
    }

    const TermForces<members> result = evaluate_term(job.entry<K>(type).kernel, bonds, job);
    if (job.energy != nullptr) {
      for (int k = 0; k + 1 < members; ++k) job.add_virial(bonds[k], result.forces[k]);
      job.energy->add(result.energy);
    }
    return result;
  }

  // Past half the box, the nearest image is another one, and may look short again.
  HD bool keeps_its_image(std::size_t bond, const std::uint32_t* ends) const {
    const ParticleArrays& particles = job.particles;
    return (terms.windings != nullptr ? terms.windings[bond] : 0) ==
           winding(particles.positions[ends[1]], particles.tags[ends[1]].image, particles.positions[ends[0]],
                   particles.tags[ends[0]].image);
  }
};

template <class K, int members>
void launch_terms(Device& device, const ForceJob& job, const TermList& terms) {
  for_each(device, K::name, terms.count, TermLoop<K, members>{job, terms});
  add_term_forces(device, job, terms);
}

}  // namespace perdure::engine
