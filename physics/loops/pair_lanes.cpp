#include "physics/loops/pair_lanes.hpp"

#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::cpu {
namespace {

template <std::size_t width>
struct PositionLanes {
  alignas(4 * width) std::uint32_t words[4][width];
};

// A function of its own, since g++ vectorises no loop whose body declares a struct.
template <bool one_type, std::size_t width>
void separate(const Metric& metric, const PositionType& position, std::uint32_t slot,
              const PositionLanes<width>& others, const std::uint32_t* slots, std::size_t k, PairLanes& lanes,
              std::size_t at) {
  const Vec3 separation =
      metric.separation<!one_type>(position, {others.words[0][k], others.words[1][k], others.words[2][k]});
  lanes.x[at] = separation.x, lanes.y[at] = separation.y, lanes.z[at] = separation.z;
  // Quicker than a choice between the two, and the same, since the particle is at zero from itself.
  const std::uint32_t if_self = slots[k] == slot ? math::bit_cast<std::uint32_t>(HUGE_VALF) : 0;
  lanes.r2[at] = math::bit_cast<Real>(math::bit_cast<std::uint32_t>(dot(separation, separation)) | if_self);
  if constexpr (!one_type) lanes.types[at] = others.words[3][k];
}

}  // namespace

template <bool one_type>
void PairLanes::gather(std::uint32_t slot, const std::uint32_t* listed, std::uint32_t count) {
  with_vectors(width, [this, slot, listed, count]<std::size_t lanes>() {
    // Copies, which no store can alias.
    PairLanes& to = *this;
    const PositionType* const from = positions;
    const PositionType position = from[slot];
    const Metric to_length = metric;
    const std::uint32_t own_slot = slot, *const entries = listed, end = count;

    const std::size_t whole = end / lanes * lanes, padded = whole == end ? whole : whole + lanes;
    alignas(4 * lanes) std::uint32_t rest[lanes];
    simd::copy_padded(entries + whole, end - whole, own_slot, rest);
    to.size = padded;
    for (std::size_t first = 0; first < padded; first += lanes) {
      const std::uint32_t* slots = first < whole ? entries + first : rest;
      PositionLanes<lanes> others;
      simd::gather_transposed(from, slots, others.words);
#pragma omp simd
      for (std::size_t k = 0; k < lanes; ++k)
        separate<one_type>(to_length, position, own_slot, others, slots, k, to, first + k);
    }
  });
}

template void PairLanes::gather<false>(std::uint32_t, const std::uint32_t*, std::uint32_t);
template void PairLanes::gather<true>(std::uint32_t, const std::uint32_t*, std::uint32_t);

void PairLanes::add_to(Int32Totals& totals, Real magnitude_start) const {
  with_vectors(width, [&]<std::size_t lanes>() {
    simd::Of<std::uint32_t, lanes> sum_x{}, sum_y{}, sum_z{};
    simd::Of<Real, lanes> magnitude{};
    for (std::size_t k = 0; k < size; k += lanes) {
      const auto& factor = simd::at<lanes>(force_over_r + k);
      // Out of range, the totals are not exact and go unused.
      simd::add_rounded(factor * simd::at<lanes>(x + k), sum_x);
      simd::add_rounded(factor * simd::at<lanes>(y + k), sum_y);
      simd::add_rounded(factor * simd::at<lanes>(z + k), sum_z);
      simd::Of<Real, lanes> size = factor;
      simd::drop_signs(size);
      PairTotals::Magnitudes::round_up(size, magnitude_start);
      magnitude += size;
    }
    totals = {totals.x + simd::sum(sum_x), totals.y + simd::sum(sum_y), totals.z + simd::sum(sum_z),
              totals.magnitude + simd::sum(magnitude)};
  });
}

}  // namespace perdure::engine::cpu
