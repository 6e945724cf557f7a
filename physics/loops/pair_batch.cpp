#include "physics/loops/pair_batch.hpp"

#include <algorithm>

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::cpu {
namespace {

// One vector of a row's entries.
template <std::size_t width>
struct Lanes {
  alignas(4 * width) std::uint32_t listed[width], slots[width], words[4][width];
  alignas(4 * width) Real x[width], y[width], z[width], cutoff2[width];
  alignas(4 * width) std::int32_t is_near[width];

  // A function of its own, since g++ vectorises no loop whose body declares a struct.
  template <bool tilted>
  Real separate(const Metric& metric, const PositionType& position, std::size_t k) {
    const Vec3 separation = metric.separation<tilted>(position, {words[0][k], words[1][k], words[2][k]});
    x[k] = separation.x, y[k] = separation.y, z[k] = separation.z;
    return dot(separation, separation);
  }
};

}  // namespace

PairReader::PairReader(const ForceJob& job, const PairLaunch& launch, std::size_t entry_bytes, SlotRange chunk)
    : job_(job), launch_(launch), entries_(job.entries.at<std::byte>(job.step.number)), entry_bytes_(entry_bytes), left_(chunk) {
  std::ranges::fill(batch.weight, 1);
}

// `plain` is without tilt and marks.
template <bool plain, bool one_entry, std::size_t width>
void PairReader::fill() {
  // Copies, which no store can alias.
  PairBatch& to = batch;
  const NeighborView list = launch_.list;
  const PositionType* const positions = job_.particles.positions;
  const Metric metric = job_.particles.geometry->to_length;
  const std::uint32_t types = launch_.types, last = left_.end;
  const auto cutoff2_of = [entries = entries_, bytes = entry_bytes_](std::uint32_t entry) {
    return reinterpret_cast<const Cutoff*>(entries + entry * bytes)->cutoff2;
  };
  const Real only_cutoff2 = cutoff2_of(0);

  std::uint32_t slot = left_.begin, place = place_, size = 0, rows = 0;
  while (slot < last && size + width <= PairBatch::capacity) {
    const PositionType position = positions[slot];
    const std::uint32_t* const row = list.row(slot);
    const std::uint32_t count = list.half_counts[slot], first_pair = size;
    // Rows have gaps between them, which the processor's own prefetching does not cross.
    const std::uint32_t* ahead = list.row(std::min(slot + 3, last - 1));
    for (std::size_t line = 0; line < 4; ++line) __builtin_prefetch(ahead + 16 * line);

    for (const std::uint32_t end = std::min(count, place + PairBatch::capacity - size); place < end; place += width) {
      Lanes<width> lanes;
#pragma omp simd
      for (std::uint32_t k = 0; k < width; ++k) {
        const std::uint32_t listed = row[std::size_t{place} + k];
        lanes.listed[k] = static_cast<int>(k) < static_cast<int>(count - place) ? listed : slot;
        lanes.slots[k] = plain ? lanes.listed[k] : lanes.listed[k] & NeighborView::slot_mask;
      }
      simd::gather_transposed(positions, lanes.slots, lanes.words);
      if constexpr (!one_entry) {
#pragma omp simd
        for (std::size_t k = 0; k < width; ++k) lanes.words[3][k] += position.type * types;
#pragma omp simd
        for (std::size_t k = 0; k < width; ++k) lanes.cutoff2[k] = cutoff2_of(lanes.words[3][k]);
      }
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) {
        const Real r2 = lanes.template separate<!plain>(metric, position, k);
        lanes.is_near[k] = -(static_cast<int>(r2 < (one_entry ? only_cutoff2 : lanes.cutoff2[k])) & static_cast<int>(lanes.slots[k] != slot));
        to.own[size + k] = slot;
      }
      const simd::Selection<width> near(lanes.is_near);
      near.copy(lanes.x, to.x + size), near.copy(lanes.y, to.y + size), near.copy(lanes.z, to.z + size);
      near.copy(lanes.listed, to.other + size);
      if constexpr (!one_entry) near.copy(lanes.words[3], to.entry + size);
      size += near.count();
    }
    to.row[rows] = {slot, size};
    rows += size > first_pair ? 1 : 0;
    if (place >= count) ++slot, place = 0;
  }
  left_.begin = slot, place_ = place;
  to.size = size, to.rows = rows;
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
  batch.size = 0;
  while (batch.size == 0 && left_.begin < left_.end) {
    const auto fill_as = [this]<bool plain, bool one_entry>() {
      with_vectors(vector_width(), [this]<std::size_t width>() { fill<plain, one_entry, width>(); });
    };
    const bool is_plain = !launch_.tilted && !launch_.weighted;
    if (!launch_.has_one_entry) {
      fill_as.operator()<false, false>();
    } else {
      is_plain ? fill_as.operator()<true, true>() : fill_as.operator()<false, true>();
    }
    if (launch_.weighted) weigh();
  }
  const auto width = static_cast<std::uint32_t>(vector_width());
  batch.padded_size = (batch.size + width - 1) / width * width;
  for (std::uint32_t k = batch.size; k < batch.padded_size; ++k) batch.copy(k - 1, k);
  return batch.size > 0;
}

}  // namespace perdure::engine::cpu
