#pragma once

#include <algorithm>

#include "physics/loops/pair_batch.hpp"
#include "runtime/device/threads.hpp"

namespace perdure::engine::cpu {

// A sum for each slot, to which the pairs of all chunks add at once. What a chunk gives to the slots after it
// goes to a buffer of its own, and is collected when all have ended.
template <class Sum>
class ChunkArray {
 public:
  // Of a thread's buffer. The last sum takes what is not wanted.
  static constexpr std::size_t buffer_bytes = (Chunks::reach_max + 1) * sizeof(Sum);

  ChunkArray(const ThreadTeam& team, const Chunks& chunks, Sum* by_slot, std::size_t place_in_buffer = 0)
      : team_(team), chunks_(chunks), by_slot_(by_slot), place_in_buffer_(place_in_buffer) {}

  Sum& operator[](std::uint32_t slot) const { return by_slot_[slot]; }

  void clear(std::uint32_t chunk) const {
    std::fill(by_slot_ + chunks_[chunk].begin, by_slot_ + chunks_[chunk].end, Sum{});
    std::fill_n(buffer(chunk), buffered(chunk) + 1, Sum{});
  }

  // Where each pair's share for its other particle goes.
  struct Places {
    alignas(64) std::uintptr_t addresses[PairBatch::room];

    // NOLINTNEXTLINE(performance-no-int-to-ptr): g++ vectorises a choice between integers, not pointers
    Sum& operator[](std::size_t k) const { return *reinterpret_cast<Sum*>(addresses[k]); }
  };
  void find_places(std::uint32_t chunk, const PairBatch& batch, Places& to) const {
    const std::size_t size = batch.padded_size / narrow_vector * narrow_vector;
    const auto by_slot = reinterpret_cast<std::uintptr_t>(by_slot_),
               after = reinterpret_cast<std::uintptr_t>(buffer(chunk));
    if (chunks_.is_single()) {
#pragma omp simd
      for (std::size_t k = 0; k < size; ++k) to.addresses[k] = by_slot + sizeof(Sum) * batch.other[k];
      return;
    }
    const Chunks chunks = chunks_;
    const std::uint32_t begin = chunks[chunk].begin, end = chunks[chunk].end, unwanted = buffered(chunk);
#pragma omp simd
    for (std::size_t k = 0; k < size; ++k) {
      const std::uint32_t other = batch.other[k];
      const bool is_wanted =
          (chunks.distance(batch.own[k], other) <= chunks.reach) & (other < chunks.particles);
      const bool is_own = is_wanted & (other - begin < end - begin);
      const std::uint32_t index = is_own ? other : is_wanted ? chunks.distance(end, other) : unwanted;
      to.addresses[k] = (is_own ? by_slot : after) + sizeof(Sum) * index;
    }
  }

  // Calls add(sum, more) for what other chunks have given to this one.
  template <class Add>
  void collect(std::uint32_t chunk, const Add& add) const {
    const auto [begin, end] = chunks_[chunk];
    for (std::uint32_t other = 0; other < chunks_.count(); ++other) {
      const std::uint32_t first = chunks_.distance(chunks_[other].end, begin),
                          last = std::min(first + end - begin, buffered(other));
      const Sum* const given = buffer(other);
      for (std::uint32_t k = first; k < last; ++k) add(by_slot_[begin + k - first], given[k]);
    }
  }

 private:
  Sum* buffer(std::uint32_t chunk) const {
    return reinterpret_cast<Sum*>(team_.buffer(chunk) + place_in_buffer_);
  }
  std::uint32_t buffered(std::uint32_t chunk) const {
    return std::min(chunks_.reach, chunks_.particles - (chunks_[chunk].end - chunks_[chunk].begin));
  }

  const ThreadTeam& team_;
  Chunks chunks_;
  Sum* by_slot_;
  std::size_t place_in_buffer_;
};

}  // namespace perdure::engine::cpu
