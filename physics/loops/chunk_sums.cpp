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

Words& words_of(auto& sums) { return reinterpret_cast<Words&>(sums); }
const Words& words_of(const auto& sums) { return reinterpret_cast<const Words&>(sums); }

std::uint32_t size_bits(Real value) { return math::bit_cast<std::uint32_t>(math::abs(value)); }

using Quanta = simd::Unaligned<std::uint64_t, 4>;
using Bits = simd::Unaligned<std::uint32_t, 2>;

void add_to(PressureSums& to, const Quanta& quanta, Bits bits) {
  *reinterpret_cast<Quanta*>(to.quanta) += quanta;
  Bits& most = *reinterpret_cast<Bits*>(to.largest_bits);
  most = most < bits ? bits : most;
}

}  // namespace

ChunkSums::ChunkSums(const ThreadTeam& team, const PairLaunch& launch, bool by_cutoff, Measure measure)
    : launch_(launch),
      by_cutoff_(by_cutoff),
      sums_pressure_(measure == Measure::pressure),
      forces_(team, launch.list.chunks, static_cast<ForceSums*>(launch.scratch)),
      pressures_(team, launch.list.chunks, launch.pressure_sums, ChunkArray<ForceSums>::buffer_bytes) {
  static_assert(ChunkArray<ForceSums>::buffer_bytes + ChunkArray<PressureSums>::buffer_bytes <=
                ThreadTeam::buffer_bytes);
}

void ChunkSums::clear(std::uint32_t chunk) const {
  forces_.clear(chunk);
  if (sums_pressure_) pressures_.clear(chunk);
}

void ChunkSums::add(std::uint32_t chunk, const PairBatch& batch) const {
  ForceSums pairs[PairBatch::room];
  by_cutoff_ ? round_forces<true>(batch, pairs) : round_forces<false>(batch, pairs);
  add_forces(chunk, batch, pairs);
  if (sums_pressure_) add_pressures(chunk, batch);
}

void ChunkSums::collect(std::uint32_t chunk) const {
  forces_.collect(chunk, [](ForceSums& to, const ForceSums& more) {
    words_of(to) = limited(words_of(to) + words_of(more));
  });
  if (!sums_pressure_) return;
  pressures_.collect(chunk, [](PressureSums& to, const PressureSums& more) {
    add_to(to, *reinterpret_cast<const Quanta*>(more.quanta),
           *reinterpret_cast<const Bits*>(more.largest_bits));
  });
}

// Out of range, the totals are not exact and go unused.
template <bool by_cutoff>
void ChunkSums::round_forces(const PairBatch& batch, ForceSums* pairs) const {
  const Real scale = launch_.force_scale, inverse_cutoff = launch_.inverse_cutoff,
             start = launch_.magnitude_start;
  const auto magnitude = [&](Real scaled, std::size_t k) {
    return PairTotals::Magnitudes::in_last_bits(
        magnitude_of<by_cutoff>(scaled, batch.separation(k), inverse_cutoff), start);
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

void ChunkSums::add_forces(std::uint32_t chunk, const PairBatch& batch, const ForceSums* pairs) const {
  constexpr Words opposite{~0U, ~0U, ~0U, 0};
  ChunkArray<ForceSums>::Places others;
  forces_.find_places(chunk, batch, others);

  // One loop over all pairs, whose end the processor can foresee. A row's sum is then a difference of two.
  Words before[PairBatch::room + 1];
  Words total = before[0] = Words{};
#pragma GCC unroll 4
  for (std::size_t k = 0, size = batch.size; k < size; ++k) {
    const Words pair = words_of(pairs[k]);
    Words& to = words_of(others[k]);
    to = limited(to + pair);
    before[k + 1] = total += pair;
  }
  Words* const sums = &words_of(forces_[0]);
  for (std::uint32_t row = 0, rows = batch.rows, first = 0; row < rows; ++row) {
    const auto [slot, end] = batch.row[row];
    const Words own = before[end] - before[std::exchange(first, end)];
    sums[slot] = limited(sums[slot] + ((own ^ opposite) - opposite));
  }
}

void ChunkSums::add_pressures(std::uint32_t chunk, const PairBatch& batch) const {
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

  ChunkArray<PressureSums>::Places others;
  pressures_.find_places(chunk, batch, others);
  std::size_t k = 0;
  for (std::uint32_t row = 0, rows = batch.rows; row < rows; ++row) {
    const auto [slot, end] = batch.row[row];
    Quanta own{};
    Bits own_bits{};
    for (; k < end; ++k) {
      Quanta quanta;
      simd::round_to_64_bits(values[k], quanta);
      const Bits bits = *reinterpret_cast<const Bits*>(largest[k]);
      add_to(others[k], quanta, bits);
      own += quanta;
      own_bits = own_bits < bits ? bits : own_bits;
    }
    add_to(pressures_[slot], own, own_bits);
  }
}

}  // namespace perdure::engine::cpu
