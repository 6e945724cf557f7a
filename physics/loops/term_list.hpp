#pragma once

#include <cstdint>
#include <span>

#include "physics/loops/force_job.hpp"
#include "runtime/device/device.hpp"

// Bonded terms take two loops. The first computes each term, and leaves a force for each of
// its members. The second adds up each particle's, in a fixed order. A bond costs so little that a GPU does
// better to compute it at both ends in one loop, once they are sorted.
namespace perdure::engine {

// So that a GPU thread reads several words at once.
template <std::size_t size>
struct alignas(size % 4 == 0 ? 16 : 8) Record {
  std::uint32_t words[size];
};

// So that it is stored at once: scattered stores are what bounds a GPU's loop over terms.
struct alignas(16) MemberForce {
  Vec3 force;
  Real padding = 0;
};

// A bond as each of its two particles lists it: the first words of its record.
using BondEnd = Record<4>;

struct TermList {
  // The words of a record: the term's number and type, its members, and then the place of each member's
  // force.
  enum Word { number, type, members };
  HD static constexpr std::size_t record_words(std::size_t size) { return members + 2 * size; }

  // For a bond that joins whichever images are nearest.
  static constexpr std::uint32_t any_winding = 1U << 31;

  std::uint32_t count = 0;
  const std::uint32_t* records = nullptr;
  MemberForce* forces = nullptr;
  BondEnd* ends = nullptr;                // if not null, they take the place of the records and the forces
  const std::uint32_t* starts = nullptr;  // of each particle's forces, and one more
  // Whether the particles are ordered and named by slot. Otherwise they go by id_index.
  bool is_by_slot = false;
  bool may_have_ends = false;               // known before the device is
  const std::uint32_t* windings = nullptr;  // of each bond vector when the run began; null if all are zero
  // For shares and domains, in the order of `starts` by id_index: the term's number times its size, plus the
  // member's.
  const std::uint32_t* memberships = nullptr;

  HD std::uint32_t slot_of(const ParticleArrays& particles, std::uint32_t index) const {
    return is_by_slot ? index : particles.slots[index];
  }
};

// The second loop can serve the forces that follow each other in a step. Only the first may have `ends`.
inline constexpr std::size_t term_lists_max = 8;
void add_term_forces(Device& device, ForceJob job, std::span<const TermList> lists);

// A counting sort of the terms by the slot of their first member. That member's force comes first among its
// particle's.
struct TermSort {
  TermList by_id;
  std::size_t members;
  const std::uint32_t* led_terms;  // by id_index: of how many terms the particle is the first member
  // By slot, before and after their prefix sums.
  std::uint32_t *force_counts, *term_counts;
  const std::uint32_t *force_starts, *term_starts;
  std::uint32_t* records;
  BondEnd* ends;  // if not null, these are filled instead
};
void count_terms(Device& device, const ParticleArrays& particles, const TermSort& sort);
void sort_terms(Device& device, const ParticleArrays& particles, const TermSort& sort);

// The same in a domain, which keeps the terms that have an owned member, each under the first such. All their
// members must be visible, which the last sees to.
struct Requests;
void count_owned_terms(Device& device, const ParticleArrays& particles, const TermSort& sort);
void sort_owned_terms(Device& device, const ParticleArrays& particles, const TermSort& sort);
void request_members(Device& device, const ParticleArrays& particles, const TermList& by_id,
                     std::size_t members, const Requests& requests);

}  // namespace perdure::engine
