#pragma once

#include "physics/loops/term_forces.hpp"
#include "physics/loops/term_list.hpp"

// The part of the loop over bonded terms that is the same for every kernel.
namespace perdure::engine {

// From a record to its bond vectors, and from their forces to the members'.
template <int members>
struct TermAccess {
  using TermRecord = Record<TermList::record_words(members)>;

  ForceJob job;
  TermList terms;

  HD TermRecord record(std::uint32_t index) const {
    return reinterpret_cast<const TermRecord*>(terms.records)[index];
  }
  HD std::uint32_t slot_of(const TermRecord& record, int member) const {
    return terms.slot_of(job.particles, record.words[TermList::members + member]);
  }

  // False if one has grown too long, which is then reported.
  HD bool find_bonds(const TermRecord& record, Vec3 (&bonds)[members - 1]) const {
    const ParticleArrays& particles = job.particles;
    const Geometry& geometry = *particles.geometry;
    std::uint32_t slots[members];
    PositionType positions[members];
    PERDURE_UNROLL
    for (int k = 0; k < members; ++k) positions[k] = particles.positions[slots[k] = slot_of(record, k)];
    PERDURE_UNROLL
    for (int k = 0; k < members - 1; ++k) {
      bonds[k] = particles.refined(geometry.to_length.separation(positions[k + 1], positions[k]),
                                   slots[k + 1], slots[k]);
      const bool is_short = 4 * dot(bonds[k], bonds[k]) < geometry.max_cutoff2;
      if (is_short || keeps_its_image(std::size_t{record.words[TermList::number]} * (members - 1) + k,
                                      slots[k], slots[k + 1], bonds[k]))
        continue;
      job.report(particles.tags[slots[k]].id_index, FaultReason::term_too_long);
      return false;
    }
    return true;
  }

  // Past half the box, the nearest image is another one, and may look short again.
  HD bool keeps_its_image(std::size_t bond, std::uint32_t from, std::uint32_t to, Vec3 vector) const {
    const ParticleArrays& particles = job.particles;
    const std::uint32_t first = terms.windings != nullptr ? terms.windings[bond] : 0;
    // In a tilted box, the nearest image is known only within half its width.
    if (first == TermList::any_winding)
      return !particles.geometry->box.is_tilted() || dot(vector, vector) < particles.geometry->max_cutoff2;
    return first == winding(particles.positions[to], particles.tags[to].image, particles.positions[from],
                            particles.tags[from].image);
  }

  HD void measure(const Vec3 (&bonds)[members - 1], const TermForces<members>& result) const {
    if (job.energy == nullptr) return;
    PERDURE_UNROLL
    for (int k = 0; k < members - 1; ++k) job.add_virial(bonds[k], result.forces[k]);
    job.energy->add(result.energy);
  }

  HD Vec3 force_on(int member, const TermRecord& record, const TermForces<members>& result) const {
    const Vec3 force = (member > 0 ? result.forces[math::max(member - 1, 0)] : Vec3{}) -
                       (member < members - 1 ? result.forces[math::min(member, members - 2)] : Vec3{});
    return is_finite(force) ? force : job.checked(force, slot_of(record, member));
  }

  // A bond's force is clamped as it is computed.
  HD void clamp([[maybe_unused]] TermForces<members>& result) const {
    if constexpr (members > 2) {
      if (job.force_limit == 0) return;
      PERDURE_UNROLL
      for (Vec3& force : result.forces) force = job.clamped(force);
    }
  }

  HD void store(const TermRecord& record, const Vec3 (&bonds)[members - 1],
                TermForces<members> result) const {
    clamp(result);
    // Several domains may compute one term.
    if (job.energy != nullptr && slot_of(record, 0) < job.particles.count) measure(bonds, result);
    PERDURE_UNROLL
    for (int k = 0; k < members; ++k)
      terms.forces[record.words[TermList::members + members + k]] = {force_on(k, record, result)};
  }
};

namespace cpu {

// Some terms, side by side for the vector units.
template <int members>
struct TermBatch {
  static constexpr std::uint32_t capacity = 64;

  // The terms beyond `size` repeat the last.
  void load(const TermAccess<members>& access, std::uint32_t first, std::uint32_t size);
  void store(const TermAccess<members>& access, std::uint32_t first, std::uint32_t size) const;

  HD static Vec3 at(const Real (&rows)[3][capacity], std::size_t k) {
    return {rows[0][k], rows[1][k], rows[2][k]};
  }
  HD static void set(Real (&rows)[3][capacity], std::size_t k, Vec3 value) {
    rows[0][k] = value.x, rows[1][k] = value.y, rows[2][k] = value.z;
  }

  alignas(64) Real bonds[members - 1][3][capacity], forces[members - 1][3][capacity], energy[capacity];
  alignas(64) std::int32_t type[capacity];
  bool is_whole[capacity];  // see find_bonds
  bool has_one_type;
};

}  // namespace cpu

}  // namespace perdure::engine
