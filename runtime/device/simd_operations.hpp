#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/device/simd.hpp"
#include "runtime/exact/rounding.hpp"
#ifdef PERDURE_WIDE_VECTORS
#include <immintrin.h>
#endif

// What compilers do not vectorise well by themselves. Each plain form says what its x86-64 overloads do.
// Vectors go by reference, since how they are passed by value depends on the instruction set.
namespace perdure::engine::simd {

template <class T, std::size_t width>
using Of [[gnu::vector_size(width * sizeof(T)), gnu::may_alias]] = T;

template <std::size_t width>
const Of<float, width>& at(const float* aligned) {
  return *reinterpret_cast<const Of<float, width>*>(aligned);
}

template <class Vector>
auto sum(const Vector& values) {
  using T = std::remove_cvref_t<decltype(values[0])>;
  constexpr std::size_t width = sizeof(Vector) / sizeof(T);
  if constexpr (width == 4) {
    return T{(values[0] + values[2]) + (values[1] + values[3])};
  } else {
    Of<T, width / 2> halves[2];
    std::memcpy(halves, &values, sizeof(values));
    return sum(halves[0] + halves[1]);
  }
}

template <class Floats>
void drop_signs(Floats& values) {
  using Bits = Of<std::uint32_t, sizeof(Floats) / sizeof(float)>;
  values = reinterpret_cast<Floats>(reinterpret_cast<Bits>(values) & 0x7fffffff);
}

// A value out of range adds some number or other.
template <class Floats, class Integers>
void add_rounded(const Floats& values, Integers& sums) {
  for (std::size_t k = 0; k < sizeof(values) / sizeof(float); ++k) {
    sums[k] += static_cast<std::uint32_t>(round32(math::abs(values[k]) < 0x1p31f ? values[k] : 0));
  }
}

// Reads no more than `count` values.
template <std::size_t width>
void copy_padded(const std::uint32_t* values, std::size_t count, std::uint32_t padding,
                 std::uint32_t (&to)[width]) {
  for (std::size_t k = 0; k < width; ++k) to[k] = k < count ? values[k] : padding;
}

// Each word of the chosen 16-byte records, into a row of its own.
template <std::size_t width>
void gather_transposed(const void* records, const std::uint32_t* chosen, std::uint32_t (&rows)[4][width]) {
  for (std::size_t k = 0; k < width; ++k) {
    std::uint32_t words[4];
    std::memcpy(words, static_cast<const char*>(records) + sizeof(words) * chosen[k], sizeof(words));
    for (int word = 0; word < 4; ++word) rows[word][k] = words[word];
  }
}

// Copies the values whose marks are -1, not 0, and counts them. It may write `width` values.
template <std::size_t width>
std::uint32_t keep_marked(const std::uint32_t* values, const std::int32_t (&marks)[width],
                          std::uint32_t* to) {
  std::uint32_t count = 0;
  for (std::size_t k = 0; k < width; ++k) {
    to[count] = values[k];
    count += marks[k] & 1;
  }
  return count;
}

#ifdef PERDURE_WIDE_VECTORS

inline void add_rounded(const Of<float, 8>& values, Of<std::uint32_t, 8>& sums) {
  sums += reinterpret_cast<Of<std::uint32_t, 8>>(_mm256_cvtps_epi32(values));
}

PERDURE_WIDE_VECTORS inline void add_rounded(const Of<float, 16>& values, Of<std::uint32_t, 16>& sums) {
  sums += reinterpret_cast<Of<std::uint32_t, 16>>(_mm512_maskz_cvtps_epi32(0xffff, values));
}

inline void copy_padded(const std::uint32_t* values, std::size_t count, std::uint32_t padding,
                        std::uint32_t (&to)[8]) {
  const __m256i wanted = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)),
                                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  const __m256i loaded = _mm256_maskload_epi32(reinterpret_cast<const int*>(values), wanted);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_blendv_epi8(_mm256_set1_epi32(static_cast<int>(padding)), loaded, wanted));
}

PERDURE_WIDE_VECTORS inline void copy_padded(const std::uint32_t* values, std::size_t count,
                                             std::uint32_t padding, std::uint32_t (&to)[16]) {
  const auto wanted = static_cast<__mmask16>((1U << count) - 1);
  _mm512_storeu_si512(to,
                      _mm512_mask_loadu_epi32(_mm512_set1_epi32(static_cast<int>(padding)), wanted, values));
}

// Whole records are loaded and shuffled, since gather instructions are slow on many processors.
inline void gather_transposed(const void* records, const std::uint32_t* chosen, std::uint32_t (&rows)[4][8]) {
  const auto* from = static_cast<const __m128i*>(records);
  __m256i parts[4];
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) parts[k] = _mm256_loadu2_m128i(from + chosen[4 + k], from + chosen[k]);
  const __m256i low_a = _mm256_unpacklo_epi32(parts[0], parts[1]),
                low_b = _mm256_unpacklo_epi32(parts[2], parts[3]);
  const __m256i high_a = _mm256_unpackhi_epi32(parts[0], parts[1]),
                high_b = _mm256_unpackhi_epi32(parts[2], parts[3]);
  auto* to = reinterpret_cast<__m256i*>(rows);
  _mm256_storeu_si256(to, _mm256_unpacklo_epi64(low_a, low_b));
  _mm256_storeu_si256(to + 1, _mm256_unpackhi_epi64(low_a, low_b));
  _mm256_storeu_si256(to + 2, _mm256_unpacklo_epi64(high_a, high_b));
  _mm256_storeu_si256(to + 3, _mm256_unpackhi_epi64(high_a, high_b));
}

// The masked forms of the shuffles are the same instructions; g++ 12 warns of its own unmasked ones.
PERDURE_WIDE_VECTORS inline void gather_transposed(const void* records, const std::uint32_t* chosen,
                                                   std::uint32_t (&rows)[4][16]) {
  const auto* from = static_cast<const __m128i*>(records);
  __m512i parts[4];
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
    parts[k] = _mm512_maskz_broadcast_i32x4(0xffff, from[chosen[k]]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0x00f0, from[chosen[4 + k]]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0x0f00, from[chosen[8 + k]]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0xf000, from[chosen[12 + k]]);
  }
  const __m512i low_a = _mm512_maskz_unpacklo_epi32(0xffff, parts[0], parts[1]);
  const __m512i low_b = _mm512_maskz_unpacklo_epi32(0xffff, parts[2], parts[3]);
  const __m512i high_a = _mm512_maskz_unpackhi_epi32(0xffff, parts[0], parts[1]);
  const __m512i high_b = _mm512_maskz_unpackhi_epi32(0xffff, parts[2], parts[3]);
  _mm512_storeu_si512(rows[0], _mm512_maskz_unpacklo_epi64(0xff, low_a, low_b));
  _mm512_storeu_si512(rows[1], _mm512_maskz_unpackhi_epi64(0xff, low_a, low_b));
  _mm512_storeu_si512(rows[2], _mm512_maskz_unpacklo_epi64(0xff, high_a, high_b));
  _mm512_storeu_si512(rows[3], _mm512_maskz_unpackhi_epi64(0xff, high_a, high_b));
}

inline std::uint32_t keep_marked(const std::uint32_t* values, const std::int32_t (&marks)[8],
                                 std::uint32_t* to) {
  // For each set of marks, the places of the marked.
  alignas(32) static constexpr auto orders = [] {
    std::array<std::array<std::uint32_t, 8>, 256> all{};
    for (std::uint32_t set = 0; set < all.size(); ++set) {
      for (std::uint32_t left = set, k = 0; left != 0; left &= left - 1)
        all[set][k++] = std::countr_zero(left);
    }
    return all;
  }();
  const auto load = [](const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); };
  const auto set = static_cast<std::uint32_t>(_mm256_movemask_ps(_mm256_castsi256_ps(load(marks))));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_permutevar8x32_epi32(load(values), load(&orders[set])));
  return std::popcount(set);
}

PERDURE_WIDE_VECTORS inline std::uint32_t keep_marked(const std::uint32_t* values,
                                                      const std::int32_t (&marks)[16], std::uint32_t* to) {
  const __mmask16 set = _mm512_movepi32_mask(_mm512_loadu_si512(marks));
  _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(set, _mm512_loadu_si512(values)));
  return std::popcount(std::uint32_t{set});
}

#endif

}  // namespace perdure::engine::simd
