#include "physics/loops/pair_batch.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::cpu {
namespace {

static_assert(NeighborView::spare >= wide_vector);

// One vector of a row's entries, with where they are.
template <std::size_t width>
struct Lanes {
  alignas(4 * width) Real x[width], y[width], z[width];
  alignas(4 * width) std::uint32_t listed[width], entry[width];
  std::uint32_t slot, near;  // the latter has a bit for each pair within its cutoff

  // A function of its own, since g++ vectorises no loop whose body declares a struct.
  template <bool tilted>
  Real separate(const Metric& metric, const PositionType& position, const std::uint32_t (&words)[4][width],
                std::size_t k) {
    const Vec3 separation = metric.separation<tilted>(position, {words[0][k], words[1][k], words[2][k]});
    x[k] = separation.x, y[k] = separation.y, z[k] = separation.z;
    return dot(separation, separation);
  }
};

// Adds the pairs within their cutoff to the batch. It is a loop apart, since the place of each store depends
// on all the distances before it, and some processors let no load pass a store whose place is unknown.
template <bool one_entry, std::size_t width>
void keep_near(std::span<const Lanes<width>> vectors, PairBatch& to) {
  std::uint32_t size = to.size, rows = to.rows, slot = rows > 0 ? to.row[rows - 1].slot : ~0U;
  for (const Lanes<width>& lanes : vectors) {
    const simd::Selection<width> near(lanes.near);
    rows += std::exchange(slot, lanes.slot) != lanes.slot ? 1 : 0;
    near.copy(lanes.x, to.x + size), near.copy(lanes.y, to.y + size), near.copy(lanes.z, to.z + size);
    near.copy(lanes.listed, to.other + size);
    if constexpr (!one_entry) near.copy(lanes.entry, to.entry + size);
#pragma omp simd
    for (std::size_t k = 0; k < width; ++k) to.own[size + k] = slot;
    size += near.count();
    to.row[rows - 1] = {slot, size};
  }
  to.size = size, to.rows = rows;
}

}  // namespace

PairReader::PairReader(const ForceJob& job, const PairLaunch& launch, std::size_t entry_bytes,
                       SlotRange chunk)
    : job_(job),
      launch_(launch),
      entries_(job.entries.at<std::byte>(job.step.number)),
      entry_bytes_(entry_bytes),
      left_(chunk) {
  std::ranges::fill(batch.weight, 1);
}

// `plain` is without tilt and marks.
template <bool plain, bool one_entry, std::size_t width>
void PairReader::fill() {
  // Copies, which no store can alias.
  const NeighborView list = launch_.list;
  const PositionType* const positions = job_.particles.positions;
  const Metric metric = job_.particles.geometry->to_length;
  const std::uint32_t types = launch_.types, last = left_.end;
  const auto cutoff2_of = [entries = entries_, bytes = entry_bytes_](std::uint32_t entry) {
    return reinterpret_cast<const Cutoff*>(entries + entry * bytes)->cutoff2;
  };
  const Real only_cutoff2 = cutoff2_of(0);

  Lanes<width> vectors[PairBatch::capacity / width];
  Lanes<width>* next = vectors;
  const Lanes<width>* const end = vectors + (PairBatch::capacity - batch.size) / width;
  std::uint32_t slot = left_.begin, place = place_;
  // One loop for all rows, since the processor cannot foresee where each ends.
  for (; slot < last && next < end; ++next) {
    const PositionType position = positions[slot];
    const std::uint32_t* const row = list.row(slot) + place;
    const std::uint32_t left = list.half_counts[slot] - place;
    // Rows have gaps between them, which the processor's own prefetching does not cross.
    __builtin_prefetch(row + std::size_t{12} * list.capacity);

    Lanes<width>& lanes = *next;
    alignas(4 * width) std::uint32_t words[4][width];
    alignas(4 * width) Real cutoff2[width];
    alignas(4 * width) std::int32_t is_near[width];
    simd::gather_transposed<plain ? ~0U : NeighborView::slot_mask>(positions, row, words);
    if constexpr (!one_entry) {
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) lanes.entry[k] = position.type * types + words[3][k];
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) cutoff2[k] = cutoff2_of(lanes.entry[k]);
    }
#pragma omp simd
    for (std::size_t k = 0; k < width; ++k) {
      const Real r2 = lanes.template separate<!plain>(metric, position, words, k);
      lanes.listed[k] = row[k];
      is_near[k] = -(static_cast<int>(r2 < (one_entry ? only_cutoff2 : cutoff2[k])) &
                     static_cast<int>(lanes.listed[k] != slot));
    }
    lanes.slot = slot;
    lanes.near = simd::bits_of(is_near) & ((1U << std::min<std::uint32_t>(left, width)) - 1);
    const std::uint32_t ends_row = left <= width ? 1 : 0;
    slot += ends_row;
    place = (place + width) & (ends_row - 1);
  }
  left_.begin = slot, place_ = place;
  keep_near<one_entry, width>({vectors, next}, batch);
}

// Takes the marks off the entries, and drops the pairs that weigh nothing: a kernel never sees those.
void PairReader::weigh() {
  const PairLaunch launch = launch_;
  std::uint32_t weightless = 0;
#pragma omp simd reduction(| : weightless)
  for (std::size_t k = 0; k < batch.size; ++k) {
    batch.weight[k] = weight_of(launch, batch.other[k]);
    batch.other[k] &= NeighborView::slot_mask;
    weightless |= batch.weight[k] == 0 ? 1 : 0;
  }
  if (weightless == 0) return;
  std::uint32_t kept = 0, k = 0;
  for (std::uint32_t row = 0; row < batch.rows; ++row) {
    for (; k < batch.row[row].end; ++k) {
      batch.copy(k, kept);
      kept += batch.weight[k] != 0 ? 1 : 0;
    }
    batch.row[row].end = kept;
  }
  batch.size = kept;
}

bool PairReader::next() {
  do {
    batch.size = batch.rows = 0;
    const auto fill_as = [this]<bool plain, bool one_entry>() {
      with_vectors(vector_width(), [this]<std::size_t width>() {
        while (left_.begin < left_.end && batch.size < PairBatch::capacity / 2 &&
               batch.rows < PairBatch::capacity / 2)
          fill<plain, one_entry, width>();
      });
    };
    const bool is_plain = !launch_.tilted && !launch_.weighted;
    if (!launch_.has_one_entry) {
      fill_as.operator()<false, false>();
    } else {
      is_plain ? fill_as.operator()<true, true>() : fill_as.operator()<false, true>();
    }
    if (launch_.weighted) weigh();
  } while (batch.size == 0 && left_.begin < left_.end);
  const auto width = static_cast<std::uint32_t>(vector_width());
  batch.padded_size = (batch.size + width - 1) / width * width;
  for (std::uint32_t k = batch.size; k < batch.padded_size; ++k) batch.copy(k - 1, k);
  return batch.size > 0;
}

}  // namespace perdure::engine::cpu
