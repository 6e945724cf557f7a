#pragma once

#include <cstdint>

#include "runtime/device/atomics.hpp"
#include "runtime/device/threads.hpp"
#include "runtime/exact/basic_math.hpp"

namespace perdure::engine {

// The sum of up to 2^31 floats of any size, with no rounding until it is read, so in any order.
// Each bin is an integer that takes the mantissas of eight binary exponents. All zero bytes is an empty sum.
struct ExactSum {
  static constexpr int finite_bins = 32;
  static constexpr int bins = finite_bins + 1;  // the last counts infinities and NaNs
  static constexpr int copies = 16;             // to spread the atomics

  std::int64_t open[copies][bins];
  std::int64_t closed[bins];

  HD void add(float value) {
    if (value == 0) return;
    const auto bits = math::bit_cast<std::uint32_t>(value);
    const std::uint32_t exponent = bits >> 23 & 0xFF;
    const std::uint32_t mantissa = exponent == 0 ? (bits & 0x7FFFFF) << 1 : (bits & 0x7FFFFF) | 0x800000;
    const auto magnitude = static_cast<std::int32_t>(mantissa << (exponent & 7));
    if (exponent == 0xFF) return add_to_bin(finite_bins, 1);
    add_to_bin(exponent >> 3, value < 0 ? -magnitude : magnitude);
  }

  // Call for every bin once all is added. The sum can then be read, and adding starts again from zero.
  HD void close(int bin) {
    std::int64_t sum = 0;
    for (auto& copy : open) sum += copy[bin];
    for (auto& copy : open) copy[bin] = 0;
    closed[bin] = sum;
  }

  HD double total() const {
    if (closed[finite_bins] != 0) return NAN;
    double sum = 0;
    double weight = 0x1p-150;
    for (int bin = 0; bin < finite_bins; ++bin, weight *= 256)
      sum += weight * static_cast<double>(closed[bin]);
    return sum;
  }

 private:
  HD void add_to_bin(std::uint32_t bin, std::int32_t amount) {
#if !defined(__CUDA_ARCH__)
    if (team_place.team_size > copies) return atomic_add(&open[team_place.index % copies][bin], amount);
    open[team_place.index][bin] += amount;
#elif __CUDA_ARCH__ < 800
    atomic_add(&open[blockIdx.x % copies][bin], amount);
#else
    // One atomic for all the lanes of a warp that want this bin.
    std::int64_t* to = &open[blockIdx.x % copies][bin];
    const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(to));
    const std::int64_t high = __reduce_add_sync(peers, amount >> 16);
    const std::int64_t low = __reduce_add_sync(peers, amount & 0xFFFF);
    if (threadIdx.x % 32 == __ffs(peers) - 1) atomic_add(to, high * 65536 + low);
#endif
  }
};

}  // namespace perdure::engine
