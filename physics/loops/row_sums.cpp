#include "physics/loops/row_sums.hpp"

#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::cpu {
namespace {

template <std::size_t width>
class RowSums {
 public:
  RowSums(const ForceJob& job, const PairLaunch& launch, SlotRange slots, Int32Totals* totals)
      : job_(job), launch_(launch), left_(slots), totals_(totals) {}

  // False if no row is left.
  template <bool tilted>
  bool fill(RowBatch& batch) {
    // Copies, which no store can alias.
    const NeighborView list = launch_.list;
    const PositionType* const positions = job_.particles.positions;
    const Metric metric = job_.particles.geometry->to_length;
    const Real beyond_cutoff2 = 2 * launch_.longest_cutoff * launch_.longest_cutoff;
    const std::uint32_t last = left_.end;

    std::uint32_t slot = left_.begin, place = place_;
    std::size_t size = 0;
    // One loop for all rows, since the processor cannot foresee where each ends.
    for (; slot < last && size < RowBatch::capacity / width; ++size) {
      const PositionType position = positions[slot];
      const std::uint32_t* const listed = list.row(slot) + place;
      const std::uint32_t left = list.counts[slot] - place;
      __builtin_prefetch(listed + std::size_t{4} * list.capacity);

      alignas(4 * width) std::uint32_t words[4][width];
      simd::gather_transposed<~0U>(positions, listed, words);
      const auto separate = [&](std::uint32_t lane) {
        const std::size_t k = size * width + lane;
        const Vec3 apart =
            metric.separation<tilted>(position, {words[0][lane], words[1][lane], words[2][lane]});
        const Real r2 = dot(apart, apart);
        batch.x[k] = apart.x, batch.y[k] = apart.y, batch.z[k] = apart.z, batch.type[k] = words[3][lane];
        batch.r2[k] = (listed[lane] != slot) & (lane < left) ? r2 : beyond_cutoff2;
      };
#pragma omp simd
      for (std::uint32_t lane = 0; lane < width; ++lane) separate(lane);

      const std::uint32_t ends_row = left <= width ? 1 : 0;
      batch.vectors[size] = {position.type, ends_row != 0};
      slot += ends_row;
      place = (place + width) & (ends_row - 1);
    }
    left_.begin = slot, place_ = place, batch.size = static_cast<std::uint32_t>(size);
    return size > 0;
  }

  // Out of range, the totals are not exact and go unused.
  void add(const RowBatch& batch) {
    const Real scale = launch_.force_scale, start = launch_.magnitude_start;
    Sums sums = sums_;
    for (std::size_t vector = 0, size = batch.size; vector < size; ++vector) {
      alignas(4 * width) Real force[3][width];
#pragma omp simd
      for (std::size_t lane = 0; lane < width; ++lane) {
        const std::size_t k = vector * width + lane;
        const Real scaled = scale * batch.force_over_r[k];
        force[0][lane] = scaled * batch.x[k], force[1][lane] = scaled * batch.y[k],
        force[2][lane] = scaled * batch.z[k];
        // The limit keeps the sum over the lanes from wrapping round.
        sums.magnitude[lane] =
            math::min(sums.magnitude[lane] + PairTotals::Magnitudes::in_last_bits(scaled, start), 1U << 26);
      }
      alignas(4 * width) std::uint32_t quanta[3][width];
      simd::round(force[0], quanta[0]), simd::round(force[1], quanta[1]), simd::round(force[2], quanta[2]);
#pragma omp simd
      for (std::size_t lane = 0; lane < width; ++lane)
        sums.x[lane] += quanta[0][lane], sums.y[lane] += quanta[1][lane], sums.z[lane] += quanta[2][lane];

      if (!batch.vectors[vector].ends_row) continue;
      Int32Totals& to = *totals_++;
      to.x = simd::sum(sums.x), to.y = simd::sum(sums.y), to.z = simd::sum(sums.z);
      to.magnitude = PairTotals::Magnitudes::of_last_bits(simd::sum(sums.magnitude), start);
      sums = {};
    }
    sums_ = sums;
  }

 private:
  struct Sums {
    alignas(4 * width) std::uint32_t x[width], y[width], z[width], magnitude[width];
  };

  const ForceJob& job_;
  const PairLaunch& launch_;
  SlotRange left_;
  std::uint32_t place_ = 0;  // in the first row that is left
  Int32Totals* totals_;      // of the row that is being added up
  Sums sums_{};
};

}  // namespace

bool can_sum_rows(const ForceJob& job, const PairLaunch& launch) {
  constexpr std::uint32_t types_max = 6;  // the kernel is called for each
  const bool calls_once = launch.has_one_entry && launch.shift != Shift::force;
  return !launch.weighted && !launch.switching.is_on() && job.force_limit == 0 &&
         (calls_once || launch.types <= types_max);
}

void sum_rows(const ForceJob& job, const PairLaunch& launch, EvaluateRows evaluate, SlotRange slots,
              Int32Totals* totals) {
  with_vectors(vector_width(), [&]<std::size_t width>() {
    RowSums<width> sums(job, launch, slots, totals);
    RowBatch batch;
    while (launch.tilted ? sums.template fill<true>(batch) : sums.template fill<false>(batch)) {
      evaluate(job, launch, batch);
      sums.add(batch);
    }
  });
}

}  // namespace perdure::engine::cpu
