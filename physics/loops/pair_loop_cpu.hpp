#pragma once

#include <algorithm>

#include "physics/loops/fused_step.hpp"
#include "physics/loops/pair_lanes.hpp"
#include "runtime/device/for_each.hpp"

// The pair loop on the CPU. Its 32-bit form works on a vector of neighbours at a time.
namespace perdure::engine::cpu {

// `one_type` is one type in a box without tilt, with no force shift.
template <class K, bool one_type>
class Int32Loop {
 public:
  Int32Loop(const ForceJob& job, const PairLaunch& launch)
      : lanes_{job.particles.positions, job.particles.geometry->to_length}, job_(job), launch_(launch) {}

  Int32Totals totals(std::uint32_t slot, Real scale) {
    scale_ = scale;
    const std::uint32_t count = launch_.list.counts[slot];
    const Entry<K>* row = &job_.entry<K>(one_type ? 0 : job_.particles.positions[slot].type * launch_.types);
    // Rows have gaps between them, which the processor's own prefetching does not cross.
    const std::uint32_t* ahead = &launch_.list.at(std::min(slot + 2, job_.particles.count - 1), 0);
    const std::uint32_t expected = std::min(count + 16, launch_.list.capacity);
    for (std::uint32_t k = 0; k < expected; k += 16) __builtin_prefetch(ahead + k);
    Int32Totals sum;
    for (std::uint32_t first = 0; first < count; first += PairLanes::capacity) {
      lanes_.gather<one_type>(slot, &launch_.list.at(slot, first),
                              std::min(PairLanes::capacity, count - first));
      if constexpr (one_type) {
        evaluate<Shift::none>(*row, 0);
      } else if (launch_.shift == Shift::force) {
        evaluate_types<Shift::force>(row);
      } else {
        evaluate_types<Shift::none>(row);
      }
      lanes_.add_to(sum, launch_.magnitude_start);
    }
    return sum;
  }

 private:
  // Up to here, a vector pass for each type beats one scalar pass that looks parameters up.
  static constexpr std::uint32_t vector_types_max = TableKernel<K> ? 0 : 6;

  template <Shift shift>
  void evaluate_types(const Entry<K>* row) {
    if (launch_.types <= vector_types_max) {
      for (std::uint32_t type = 0; type < launch_.types; ++type) evaluate<shift>(row[type], type);
      return;
    }
    for (std::size_t k = 0; k < lanes_.size; ++k) {
      lanes_.force_over_r[k] =
          int32_force_over_r<one_type>(row[lanes_.types[k]], lanes_.r2[k], true, shift, scale_);
    }
  }

  // For the neighbours of one type.
  template <Shift shift>
  void evaluate(const Entry<K>& entry, std::uint32_t type) {
    with_vectors(lanes_.width,
                 [&]<std::size_t width>() { evaluate<shift, width>(entry, type, scale_, lanes_); });
  }

  // The entry is a copy, which no store can alias.
  template <Shift shift, std::size_t width>
  static void evaluate(const Entry<K> entry, std::uint32_t type, Real scale, PairLanes& lanes) {
    const std::size_t size = lanes.size / width * width;  // so that no remainder loop is compiled
#pragma omp simd
    for (std::size_t k = 0; k < size; ++k) {
      if (one_type || lanes.types[k] == type)
        lanes.force_over_r[k] = int32_force_over_r<one_type>(entry, lanes.r2[k], true, shift, scale);
    }
  }

  PairLanes lanes_;
  const ForceJob& job_;
  const PairLaunch& launch_;
  Real scale_ = 1;
};

struct NoLoop {
  NoLoop(const ForceJob& /*job*/, const PairLaunch& /*launch*/) {}
};

template <class K, PairPath path>
PairTotals int64_totals(const ForceJob& job, const PairLaunch& launch, std::uint32_t slot,
                        const PairTotals::Scales& scales) {
  const Metric metric = job.particles.geometry->to_length;
  const PositionType position = job.particles.positions[slot];
  PairTotals totals;
  PairTotals::Magnitudes magnitudes(launch.magnitude_start);
  for (std::uint32_t k = 0; k < launch.list.counts[slot]; ++k)
    add_pair<K, path>(job, launch, metric, slot, position, launch.list.at(slot, k), scales, magnitudes,
                      totals);
  totals.magnitude = magnitudes.total();
  return totals;
}

// False if the list is stale.
template <class K, PairPath path>
bool pair_step(Device& device, const ForceJob& first, const PairLaunch& launch, std::uint32_t step) {
  constexpr bool measure = path == PairPath::general;
  const ForceJob job = launch.fused != nullptr ? launch.fused->job_at(first, step) : first;
  if (stop_if_stale(job, launch, true, step)) return false;
  if (step > 0) device.set_step(first.step.number + step);
  launch_ranges(device, K::name, job.particles.count, [&](std::uint32_t begin, std::uint32_t end) {
    [[maybe_unused]] std::conditional_t<is_int32(path), Int32Loop<K, path == PairPath::int32_one_type>,
                                        NoLoop>
        int32_loop(job, launch);
    std::uint32_t checksum = 0;
    for (std::uint32_t slot = begin; slot < end; ++slot) {
      PairTotals::Scales scales(launch);
      Int32Totals int32;
      if constexpr (is_int32(path)) {
        int32 = int32_loop.totals(slot, scales.force);
        if (int32.is_final(launch)) {
          checksum += int32.as_int64().checksum();
          job.add_force(slot, int32.force(launch.force_scale));
          continue;
        }
      }
      for (bool is_first_pass = true;; is_first_pass = false) {
        const bool is_exact = is_int32(path) && launch.fits_32_bits(int32.magnitude);
        const PairTotals totals =
            is_exact ? int32.as_int64() : int64_totals<K, path>(job, launch, slot, scales);
        if (is_first_pass) checksum += totals.checksum();
        if (!scales.refine<VectorKernel<K>, measure>(launch, totals)) {
          job.add_force(slot, finish_totals<K, measure>(job, launch, slot, totals, scales));
          break;
        }
        if constexpr (is_int32(path)) int32 = int32_loop.totals(slot, scales.force);
      }
    }
    atomic_add(job.report.status->force_checksum, checksum);
    if (launch.fused != nullptr) launch.fused->move_range(first, step, begin, end);
  });
  return true;
}

template <class K, PairPath path>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& launch) {
  std::uint32_t step = 0;
  while (pair_step<K, path>(device, job, launch, step) && ++step < launch.steps_max) {
  }
}

}  // namespace perdure::engine::cpu
