#pragma once

// The generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (SC11).

#include <cstdint>

#include "runtime/exact/hd.hpp"

namespace perdure::engine {

struct PhiloxWords {
  std::uint32_t v[4];
};

HD std::uint32_t high_word_of_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
#endif
}

template <int rounds = 10>
HD PhiloxWords philox(PhiloxWords counter, std::uint32_t low_key, std::uint32_t high_key) {
  if constexpr (rounds == 0) {
    return counter;
  } else {
    constexpr std::uint32_t first_factor = 0xD2511F53, second_factor = 0xCD9E8D57;
    constexpr std::uint32_t golden_ratio = 0x9E3779B9, root_of_3 = 0xBB67AE85;  // their fractions
    const auto& v = counter.v;
    return philox<rounds - 1>(
        {{high_word_of_product(second_factor, v[2]) ^ v[1] ^ low_key, second_factor * v[2],
          high_word_of_product(first_factor, v[0]) ^ v[3] ^ high_key, first_factor * v[0]}},
        low_key + golden_ratio, high_key + root_of_3);
  }
}

}  // namespace perdure::engine
