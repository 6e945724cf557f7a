#pragma once

#include <cstdint>

#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine {

// The bonds, angles or dihedrals of each particle, as the loop over them reads them: a record for each term
// that the particle is a member of.
struct TermList {
  // The words of a record: the particle's place in Terms::members, the term's type, and its other members.
  enum Word { membership, type, other_members };
  HD static constexpr std::size_t record_words(std::size_t members) { return other_members + members - 1; }

  const std::uint32_t* records = nullptr;
  const std::uint32_t* starts = nullptr;  // of each particle's records, and one more
  // Whether the particles are ordered and named by slot. Otherwise they go by id_index.
  bool is_by_slot = false;
  const std::uint32_t* windings = nullptr;  // of each bond vector when the run began; null if all are zero
};

// The two loops of a counting sort, from a list by id_index to one by slot.
void count_terms(Device& device, const ParticleArrays& particles, const TermList& by_id,
                 std::uint32_t* counts);
void sort_terms(Device& device, const ParticleArrays& particles, const TermList& by_id, std::size_t members,
                const std::uint32_t* starts, std::uint32_t* records);

}  // namespace perdure::engine
