#include "physics/domains/requests.hpp"
#include "physics/loops/term_list.hpp"

#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

template <std::size_t lists>
struct AddTermForces {
  ForceJob job;
  // Null for the lists that are not there.
  const MemberForce* forces[lists]{};
  const std::uint32_t* starts[lists]{};
  bool is_by_slot = false;

  HD bool begin() { return job.begin(); }
  HD static bool starts_early() { return true; }

  HD void operator()(std::uint32_t index) const {
    std::uint32_t firsts[lists]{}, ends[lists]{};
    bool is_member = false;
    PERDURE_UNROLL
    for (std::size_t k = 0; k < lists; ++k) {
      if (starts[k] != nullptr) firsts[k] = starts[k][index], ends[k] = starts[k][index + 1];
      is_member |= firsts[k] < ends[k];
    }
    if (!is_member && !job.sets_forces) return;
    const std::uint32_t slot = is_by_slot ? index : job.particles.slots[index];
    await_earlier_launches();
    Vec3d total = job.total_force(slot, {});
    PERDURE_UNROLL
    for (std::size_t k = 0; k < lists; ++k) {
      for (std::uint32_t next = firsts[k]; next < ends[k]; ++next) {
        const MemberForce member = forces[k][next];
        total += member.force.as<double>();
      }
    }
    job.particles.forces[slot] = total;
  }
};

struct CountTerms {
  const std::uint32_t* slots;
  TermSort sort;

  HD void operator()(std::uint32_t id_index) const {
    sort.force_counts[slots[id_index]] = sort.by_id.starts[id_index + 1] - sort.by_id.starts[id_index];
    if (sort.ends == nullptr) sort.term_counts[slots[id_index]] = sort.led_terms[id_index];
  }
};

template <int members>
using RecordOf = Record<TermList::record_words(members)>;

// A term's record with slots for its members. A particle's forces keep their order, since they are added up
// in that order.
template <int members>
HD RecordOf<members> record_by_slot(const std::uint32_t* slots, const TermSort& sort, std::uint32_t term) {
  RecordOf<members> record = reinterpret_cast<const RecordOf<members>*>(sort.by_id.records)[term];
  for (int k = 0; k < members; ++k) {
    std::uint32_t& member = record.words[TermList::members + k];
    std::uint32_t& place = record.words[TermList::members + members + k];
    place -= sort.by_id.starts[member];
    member = slots[member];
    place += sort.force_starts[member];
  }
  return record;
}

template <int members>
struct SortTerms {
  const std::uint32_t* slots;
  TermSort sort;

  HD void operator()(std::uint32_t term) const {
    const RecordOf<members> record = record_by_slot<members>(slots, sort, term);
    if (members == 2 && sort.ends != nullptr) {
      const auto& word = record.words;
      for (int k = 0; k < 2; ++k)
        sort.ends[word[TermList::members + 2 + k]] = {word[0], word[1], word[2], word[3]};
    } else {
      const std::uint32_t first = record.words[TermList::members];
      const std::uint32_t place = record.words[TermList::members + members] - sort.force_starts[first];
      reinterpret_cast<RecordOf<members>*>(sort.records)[sort.term_starts[first] + place] = record;
    }
  }
};

// Calls visit(term, member, ids) for each of a particle's places in the terms. `ids` are the term's members.
template <class Visit>
HD void for_each_membership(const TermList& by_id, std::size_t size, std::uint32_t id_index,
                            const Visit& visit) {
  for (std::uint32_t next = by_id.starts[id_index]; next < by_id.starts[id_index + 1]; ++next) {
    const std::uint32_t membership = by_id.memberships[next], members = static_cast<std::uint32_t>(size);
    const std::uint32_t term = membership / members;
    visit(term, membership % members,
          by_id.records + term * TermList::record_words(size) + TermList::members);
  }
}

// Calls visit(term) for each of which this particle is the first owned member.
template <class Visit>
HD void for_each_kept_term(const ParticleArrays& particles, const TermSort& sort, std::uint32_t slot,
                           const Visit& visit) {
  for_each_membership(sort.by_id, sort.members, particles.tags[slot].id_index,
                      [&](std::uint32_t term, std::uint32_t member, const std::uint32_t* ids) {
                        for (std::uint32_t k = 0; k < member; ++k) {
                          if (particles.slots[ids[k]] < particles.count) return;
                        }
                        visit(term);
                      });
}

struct CountOwnedTerms {
  ParticleArrays particles;
  TermSort sort;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = particles.tags[slot].id_index;
    sort.force_counts[slot] = sort.by_id.starts[id_index + 1] - sort.by_id.starts[id_index];
    if (slot >= particles.count) return;
    std::uint32_t kept = 0;
    for_each_kept_term(particles, sort, slot, [&](std::uint32_t /*term*/) { ++kept; });
    sort.term_counts[slot] = kept;
  }
};

template <int members>
struct SortOwnedTerms {
  ParticleArrays particles;
  TermSort sort;

  HD void operator()(std::uint32_t slot) const {
    auto* next = reinterpret_cast<RecordOf<members>*>(sort.records) + sort.term_starts[slot];
    for_each_kept_term(particles, sort, slot, [&](std::uint32_t term) {
      *next++ = record_by_slot<members>(particles.slots, sort, term);
    });
  }
};

struct RequestMembers {
  const ImageId* tags;
  TermList by_id;
  std::size_t members;
  Requests requests;

  HD void operator()(std::uint32_t slot) const {
    for_each_membership(by_id, members, tags[slot].id_index,
                        [&](std::uint32_t /*term*/, std::uint32_t /*member*/, const std::uint32_t* ids) {
                          for (std::size_t k = 0; k < members; ++k) requests.need(ids[k]);
                        });
  }
};

template <class Use>
void with_members(std::size_t members, const Use& use) {
  if (members == 2) use.template operator()<2>();
  if (members == 3) use.template operator()<3>();
  if (members == 4) use.template operator()<4>();
  if (members == 5) use.template operator()<5>();
}

}  // namespace

void add_term_forces(Device& device, ForceJob job, std::span<const TermList> lists) {
  if (lists.front().ends != nullptr) {
    lists = lists.subspan(1);
    job.sets_forces = false;
  }
  if (lists.empty()) return;
  const auto add = [&](auto loop) {
    for (std::size_t k = 0; k < lists.size(); ++k)
      loop.forces[k] = lists[k].forces, loop.starts[k] = lists[k].starts;
    loop.is_by_slot = lists.front().is_by_slot;
    for_each(device, "add bonded forces", job.particles.count, loop);
  };
  // Room for a list costs registers, even if it is not there.
  lists.size() <= 4 ? add(AddTermForces<4>{job}) : add(AddTermForces<term_lists_max>{job});
}

void count_terms(Device& device, const ParticleArrays& particles, const TermSort& sort) {
  for_each(device, "count bonded terms", particles.count, CountTerms{particles.slots, sort});
}

void sort_terms(Device& device, const ParticleArrays& particles, const TermSort& sort) {
  with_members(sort.members, [&]<int members>() {
    for_each(device, "sort bonded terms", sort.by_id.count, SortTerms<members>{particles.slots, sort});
  });
}

void count_owned_terms(Device& device, const ParticleArrays& particles, const TermSort& sort) {
  for_each(device, "count bonded terms", particles.visible, CountOwnedTerms{particles, sort});
}

void sort_owned_terms(Device& device, const ParticleArrays& particles, const TermSort& sort) {
  with_members(sort.members, [&]<int members>() {
    for_each(device, "sort bonded terms", particles.count, SortOwnedTerms<members>{particles, sort});
  });
}

void request_members(Device& device, const ParticleArrays& particles, const TermList& by_id,
                     std::size_t members, const Requests& requests) {
  for_each(device, "request members of terms", particles.count,
           RequestMembers{particles.tags, by_id, members, requests});
}

}  // namespace perdure::engine
