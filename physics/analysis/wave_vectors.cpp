#include "physics/analysis/wave_vectors.hpp"

#include <algorithm>
#include <bit>

namespace perdure::engine {
namespace {

// A permutation of the numbers of this many bits, since each of its steps can be undone.
std::uint64_t shuffled(std::uint64_t number, int bits) {
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  for (int round = 0; round < 3; ++round) {
    number = (number * 0x9E3779B97F4A7C15 + 0x632BE59BD9B4E019) & mask;
    number ^= number >> (bits / 2 + 1);
  }
  return number;
}

bool is_in_upper_half(Waves waves) { return (waves.x != 0 ? waves.x : waves.y != 0 ? waves.y : waves.z) > 0; }

}  // namespace

// Walks in shuffled order through a block of whole numbers round the shell. So it finds all of a small shell,
// and of a large one, which may hold billions, soon finds enough.
void choose_waves(const Box& box, double low, double high, std::span<Waves> chosen) {
  constexpr double waves_max = (1 << 19) - 1;
  Waves bits;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    Vec3d edge;
    edge[axis] = box.periodic[axis];
    const double most =
        std::min(high * norm(box.to_cartesian(edge)) / (2 * math::pi) * (1 + 1e-9), waves_max);
    bits[axis] = static_cast<std::int32_t>(std::bit_width(2 * static_cast<std::uint32_t>(most)));
  }
  const int all_bits = bits.x + bits.y + bits.z;
  // Many times what a shell of this thickness should take; it bounds the search in an extreme box.
  const auto tries_max = static_cast<std::uint64_t>(256 * high / (high - low)) * chosen.size();
  const std::uint64_t tries = std::min(std::uint64_t{1} << all_bits, tries_max);

  std::ranges::fill(chosen, Waves{});
  std::size_t found = 0;
  for (std::uint64_t turn = 0; turn < tries && found < chosen.size(); ++turn) {
    std::uint64_t digits = shuffled(turn, all_bits);
    Waves waves;
    for (int axis = 0; axis < 3; digits >>= bits[axis++]) {
      const std::uint32_t span = 1U << bits[axis];
      waves[axis] = static_cast<std::int32_t>(digits & (span - 1)) - static_cast<std::int32_t>(span / 2);
    }
    if (!is_in_upper_half(waves)) continue;
    if (const double k = wave_number(box, waves); k > low && k <= high) chosen[found++] = waves;
  }
}

}  // namespace perdure::engine
