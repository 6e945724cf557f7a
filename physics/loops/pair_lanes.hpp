#pragma once

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/simd.hpp"

namespace perdure::engine::cpu {

// Some of one particle's neighbours, side by side for the CPU's vector units. This is the part of the int32
// loop that is the same for every kernel.
struct PairLanes {
  static constexpr std::uint32_t capacity = 256;

  // Fills all but force_over_r from `count` list entries, a multiple of NeighborView::quad. The particle
  // itself gets an r2 of infinity. A `one_type` loop has no tilt, and gets no types.
  template <bool one_type>
  void gather(std::uint32_t slot, const std::uint32_t* listed, std::uint32_t count);

  // Rounds each pair's force, and adds it.
  void add_to(Int32Totals& totals, Real magnitude_start) const;

  const PositionType* positions;
  Metric metric;
  std::size_t width = vector_width();
  std::size_t size = 0;  // a multiple of the width
  alignas(64) Real x[capacity]{}, y[capacity]{}, z[capacity]{}, r2[capacity]{};
  alignas(64) Real force_over_r[capacity]{};  // in quanta
  alignas(64) std::uint32_t types[capacity]{};
};

}  // namespace perdure::engine::cpu
