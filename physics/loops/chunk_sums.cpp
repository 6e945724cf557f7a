#include "physics/loops/chunk_sums.hpp"

#include <algorithm>
#include <utility>

#include "physics/loops/pair_terms.hpp"
#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::cpu {
namespace {

constexpr std::size_t width = narrow_vector;
using Words = simd::Of<std::uint32_t, 4>;

// Keeps a magnitude, which is the last word, from wrapping round.
Words limited(Words sums) {
  constexpr Words most{~0U, ~0U, ~0U, 1U << 30};
  return sums < most ? sums : most;
}

std::uint32_t size_bits(Real value) { return math::bit_cast<std::uint32_t>(math::abs(value)); }

}  // namespace

ChunkSums::ChunkSums(const PairLaunch& launch, SlotRange chunk, bool is_only_chunk, bool distance_only,
                     Measure measure)
    : launch_(launch),
      chunk_(chunk),
      is_only_chunk_(is_only_chunk),
      distance_only_(distance_only),
      sums_pressure_(measure == Measure::pressure),
      forces_(static_cast<ForceSums*>(launch.scratch)) {
  std::fill(forces_ + chunk.begin, forces_ + chunk.end, ForceSums{});
  if (sums_pressure_)
    std::fill(launch.pressure_sums + chunk.begin, launch.pressure_sums + chunk.end, PressureSums{});
}

void ChunkSums::add(const PairBatch& batch) {
  ForceSums pairs[PairBatch::room];
  distance_only_ ? round_forces<true>(batch, pairs) : round_forces<false>(batch, pairs);
  is_only_chunk_ ? add_forces<true>(batch, pairs) : add_forces<false>(batch, pairs);
  if (sums_pressure_) add_pressures(batch);
}

// Out of range, the totals are not exact and go unused.
template <bool distance_only>
void ChunkSums::round_forces(const PairBatch& batch, ForceSums* pairs) const {
  const Real scale = launch_.force_scale, inverse_cutoff = launch_.inverse_cutoff,
             start = launch_.magnitude_start;
  const auto magnitude = [&](Real scaled, std::size_t k) {
    return PairTotals::Magnitudes::in_last_bits(
        magnitude_of<distance_only>(scaled, batch.separation(k), inverse_cutoff), start);
  };
  for (std::size_t first = 0, size = batch.size; first < size; first += width) {
    alignas(4 * width) Real force[3][width];
    alignas(4 * width) std::uint32_t words[4][width];
#pragma omp simd
    for (std::size_t k = 0; k < width; ++k) {
      const Real scaled = scale * batch.force_over_r[first + k];
      force[0][k] = scaled * batch.x[first + k], force[1][k] = scaled * batch.y[first + k],
      force[2][k] = scaled * batch.z[first + k];
      words[3][k] = magnitude(scaled, first + k);
    }
    simd::round(force[0], words[0]), simd::round(force[1], words[1]), simd::round(force[2], words[2]);
    simd::store_transposed(words, pairs + first);
  }
}

template <bool is_only_chunk>
void ChunkSums::add_forces(const PairBatch& batch, const ForceSums* pairs) {
  auto* const sums = reinterpret_cast<Words*>(forces_);
  const auto* const from = reinterpret_cast<const Words*>(pairs);
  const std::uint32_t begin = chunk_.begin, size = chunk_.end - begin;
  constexpr Words opposite{~0U, ~0U, ~0U, 0};
  Words elsewhere{};  // another thread computes those pairs too

  // One loop over all pairs, whose end the processor can foresee. A row's sum is then a difference of two.
  Words before[PairBatch::room + 1];
  Words total = before[0] = Words{};
#pragma GCC unroll 4
  for (std::size_t k = 0, pairs = batch.size; k < pairs; ++k) {
    const Words pair = from[k];
    const std::uint32_t other = batch.other[k];
    Words& to = is_only_chunk || other - begin < size ? sums[other] : elsewhere;
    to = limited(to + pair);
    before[k + 1] = total += pair;
  }
  for (std::uint32_t row = 0, rows = batch.rows, first = 0; row < rows; ++row) {
    const auto [slot, end] = batch.row[row];
    const Words own = before[end] - before[std::exchange(first, end)];
    sums[slot] = limited(sums[slot] + ((own ^ opposite) - opposite));
  }
}

void ChunkSums::add_pressures(const PairBatch& batch) {
  using Quanta = simd::Unaligned<std::uint64_t, 4>;
  using Bits = simd::Unaligned<std::uint32_t, 2>;
  alignas(16) Real values[PairBatch::room][4];
  std::uint32_t largest[PairBatch::room][2];
  const Real scale = launch_.energy_scale;
  for (std::size_t first = 0, size = batch.size; first < size; first += width) {
    alignas(4 * width) std::uint32_t words[4][width];
#pragma omp simd
    for (std::size_t lane = 0; lane < width; ++lane) {
      const std::size_t k = first + lane;
      const auto virial = [factor = batch.force_over_r[k]](Real part) { return part * (factor * part); };
      const Real x = virial(batch.x[k]), y = virial(batch.y[k]), z = virial(batch.z[k]);
      words[0][lane] = math::bit_cast<std::uint32_t>(scale * x),
      words[1][lane] = math::bit_cast<std::uint32_t>(scale * y);
      words[2][lane] = math::bit_cast<std::uint32_t>(scale * z),
      words[3][lane] = math::bit_cast<std::uint32_t>(scale * batch.energy[k]);
      largest[k][0] = math::max(math::max(size_bits(x), size_bits(y)), size_bits(z));
      largest[k][1] = size_bits(batch.energy[k]);
    }
    simd::store_transposed(words, values + first);
  }

  PressureSums* const sums = launch_.pressure_sums;
  PressureSums elsewhere{};
  const auto add_to = [](PressureSums& to, const Quanta& quanta, Bits bits) {
    *reinterpret_cast<Quanta*>(to.quanta) += quanta;
    Bits& most = *reinterpret_cast<Bits*>(to.largest_bits);
    most = most < bits ? bits : most;
  };
  const std::uint32_t begin = chunk_.begin, size = chunk_.end - begin;
  std::size_t k = 0;
  for (std::uint32_t row = 0, rows = batch.rows; row < rows; ++row) {
    const auto [slot, end] = batch.row[row];
    Quanta own{};
    Bits own_bits{};
    for (; k < end; ++k) {
      Quanta quanta;
      simd::round_to_64_bits(values[k], quanta);
      const Bits bits = *reinterpret_cast<const Bits*>(largest[k]);
      add_to(batch.other[k] - begin < size ? sums[batch.other[k]] : elsewhere, quanta, bits);
      own += quanta;
      own_bits = own_bits < bits ? bits : own_bits;
    }
    add_to(sums[slot], own, own_bits);
  }
}

}  // namespace perdure::engine::cpu
