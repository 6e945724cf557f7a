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

// A particle's forces keep their order, since they are added up in that order.
template <int members>
struct SortTerms {
  const std::uint32_t* slots;
  TermSort sort;

  HD void operator()(std::uint32_t term) const {
    constexpr std::size_t words = TermList::record_words(members);
    // All loads come before the stores, so that a GPU thread waits for them together.
    Record<words> record = reinterpret_cast<const Record<words>*>(sort.by_id.records)[term];
    std::uint32_t to = 0;
    for (int k = 0; k < members; ++k) {
      std::uint32_t& member = record.words[TermList::members + k];
      std::uint32_t& place = record.words[TermList::members + members + k];
      place -= sort.by_id.starts[member];
      member = slots[member];
      if (k == 0 && sort.ends == nullptr) to = sort.term_starts[member] + place;
      place += sort.force_starts[member];
    }
    if (members == 2 && sort.ends != nullptr) {
      const auto& word = record.words;
      for (int k = 0; k < 2; ++k)
        sort.ends[word[TermList::members + 2 + k]] = {word[0], word[1], word[2], word[3]};
    } else {
      reinterpret_cast<Record<words>*>(sort.records)[to] = record;
    }
  }
};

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
  const auto sort_as = [&]<int members>() {
    if (sort.members == members)
      for_each(device, "sort bonded terms", sort.by_id.count, SortTerms<members>{particles.slots, sort});
  };
  sort_as.operator()<2>();
  sort_as.operator()<3>();
  sort_as.operator()<4>();
  sort_as.operator()<5>();
}

}  // namespace perdure::engine
