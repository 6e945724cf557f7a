#include "physics/loops/term_list.hpp"

#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

struct CountTerms {
  const ImageId* tags;
  const std::uint32_t* starts;
  std::uint32_t* counts;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = tags[slot].id_index;
    counts[slot] = starts[id_index + 1] - starts[id_index];
  }
};

// A particle's terms keep their order, since its forces are added up in that order.
template <int members>
struct SortTerms {
  ParticleArrays particles;
  TermList by_id;
  const std::uint32_t* starts;
  std::uint32_t* records;

  HD void operator()(std::uint32_t slot) const {
    constexpr std::size_t words = TermList::record_words(members);
    const std::uint32_t* from = by_id.records + by_id.starts[particles.tags[slot].id_index] * words;
    for (std::uint32_t next = starts[slot], end = starts[slot + 1]; next < end; ++next, from += words) {
      // All loads come before the stores, so that a GPU thread waits for them together.
      std::uint32_t record[words];
      for (std::size_t k = 0; k < words; ++k)
        record[k] = k < TermList::other_members ? from[k] : particles.slots[from[k]];
      for (std::size_t k = 0; k < words; ++k) records[next * words + k] = record[k];
    }
  }
};

}  // namespace

void count_terms(Device& device, const ParticleArrays& particles, const TermList& by_id,
                 std::uint32_t* counts) {
  for_each(device, "count bonded terms", particles.count, CountTerms{particles.tags, by_id.starts, counts});
}

void sort_terms(Device& device, const ParticleArrays& particles, const TermList& by_id, std::size_t members,
                const std::uint32_t* starts, std::uint32_t* records) {
  const auto sort = [&]<int size>() {
    if (members == size)
      for_each(device, "sort bonded terms", particles.count,
               SortTerms<size>{particles, by_id, starts, records});
  };
  sort.operator()<2>();
  sort.operator()<3>();
  sort.operator()<4>();
}

}  // namespace perdure::engine
