#pragma once

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/simd.hpp"

// The CPU's first pass over whole rows, for a kernel of the distance alone. It computes each pair twice, but
// sorts out no pairs and adds to no other particle, so threads can divide the rows as they like.
namespace perdure::engine::cpu {

// Vectors of entries, each from one row. What is not another particle lies beyond all cutoffs.
struct RowBatch {
  static constexpr std::uint32_t capacity = 256;

  struct Vector {
    std::uint32_t own_type;
    bool ends_row;
  };

  std::uint32_t size = 0;  // in vectors
  Vector vectors[capacity / narrow_vector];
  alignas(64) Real x[capacity], y[capacity], z[capacity], r2[capacity];
  alignas(64) std::uint32_t type[capacity];
  alignas(64) Real force_over_r[capacity];  // what the kernel gives; zero beyond the cutoff
};

template <class K, bool one_entry, Shift shift, std::size_t width>
void evaluate_row_vectors(const Entry<K>* entries, std::uint32_t types, RowBatch& batch) {
  const Entry<K> only = *entries;  // a copy, which no store can alias
  for (std::size_t vector = 0, size = batch.size; vector < size; ++vector) {
    alignas(4 * width) Real values[width]{};
    for (std::uint32_t type = 0; type < (one_entry ? 1 : types); ++type) {
      const Entry<K> entry = one_entry ? only : entries[batch.vectors[vector].own_type * types + type];
      // A function of its own, since g++ vectorises no loop whose body declares a struct.
      const auto evaluate = [&](std::size_t lane) {
        const std::size_t k = vector * width + lane;
        const Real value = shifted(entry.kernel(batch.r2[k]), batch.r2[k], entry.cut, shift).force_over_r;
        const bool counts = (batch.r2[k] < entry.cut.cutoff2) & (one_entry || batch.type[k] == type);
        values[lane] = counts ? value : values[lane];
      };
#pragma omp simd
      for (std::size_t lane = 0; lane < width; ++lane) evaluate(lane);
    }
#pragma omp simd
    for (std::size_t lane = 0; lane < width; ++lane) batch.force_over_r[vector * width + lane] = values[lane];
  }
}

template <class K>
void evaluate_rows(const ForceJob& job, const PairLaunch& launch, RowBatch& batch) {
  with_vectors(vector_width(), [&]<std::size_t width>() {
    const Entry<K>* const entries = &job.entry<K>(0);
    if (launch.shift == Shift::force)
      return evaluate_row_vectors<K, false, Shift::force, width>(entries, launch.types, batch);
    launch.has_one_entry ? evaluate_row_vectors<K, true, Shift::none, width>(entries, launch.types, batch)
                         : evaluate_row_vectors<K, false, Shift::none, width>(entries, launch.types, batch);
  });
}
using EvaluateRows = void (*)(const ForceJob& job, const PairLaunch& launch, RowBatch& batch);

bool can_sum_rows(const ForceJob& job, const PairLaunch& launch);
// Fills in the force and the magnitude of each slot's totals.
void sum_rows(const ForceJob& job, const PairLaunch& launch, EvaluateRows evaluate, SlotRange slots,
              Int32Totals* totals);

}  // namespace perdure::engine::cpu
