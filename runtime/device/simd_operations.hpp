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

template <class T, std::size_t width>
using Unaligned [[gnu::vector_size(width * sizeof(T)), gnu::may_alias, gnu::aligned(sizeof(T))]] = T;

// To the nearest integers. A value out of range gives some number or other.
inline void round(const float (&values)[narrow_vector], std::uint32_t (&to)[narrow_vector]) {
#ifdef PERDURE_WIDE_VECTORS
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_cvtps_epi32(_mm256_loadu_ps(values)));
#else
  for (std::size_t k = 0; k < narrow_vector; ++k)
    to[k] = static_cast<std::uint32_t>(round32(math::abs(values[k]) < 0x1p31f ? values[k] : 0));
#endif
}

// The same, for values below 2^51. Beside this constant, a double's last bit is worth 1.
inline void round_to_64_bits(const float (&values)[4], Unaligned<std::uint64_t, 4>& to) {
  constexpr double shift = 0x1.8p52;
#ifdef PERDURE_WIDE_VECTORS
  const Of<double, 4> sums = _mm256_cvtps_pd(_mm_loadu_ps(values)) + shift;
#else
  const Of<double, 4> sums = Of<double, 4>{values[0], values[1], values[2], values[3]} + shift;
#endif
  to = reinterpret_cast<Of<std::uint64_t, 4>>(sums) - std::bit_cast<std::uint64_t>(shift);
}

// Of the lanes, by halves.
template <std::size_t width>
std::uint32_t sum(const std::uint32_t (&lanes)[width]) {
  if constexpr (width == 1) {
    return lanes[0];
  } else {
    std::uint32_t half[width / 2];
    const auto* parts = reinterpret_cast<const Unaligned<std::uint32_t, width / 2>*>(lanes);
    *reinterpret_cast<Unaligned<std::uint32_t, width / 2>*>(half) = parts[0] + parts[1];
    return sum(half);
  }
}

// Each column of the rows, into a record of 16 bytes.
inline void store_transposed(const std::uint32_t (&rows)[4][narrow_vector], void* records) {
#ifdef PERDURE_WIDE_VECTORS
  const auto row = [&](int word) { return reinterpret_cast<const __m256i*>(rows[word]); };
  const __m256i a = _mm256_loadu_si256(row(0)), b = _mm256_loadu_si256(row(1));
  const __m256i c = _mm256_loadu_si256(row(2)), d = _mm256_loadu_si256(row(3));
  const __m256i low_ab = _mm256_unpacklo_epi32(a, b), low_cd = _mm256_unpacklo_epi32(c, d);
  const __m256i high_ab = _mm256_unpackhi_epi32(a, b), high_cd = _mm256_unpackhi_epi32(c, d);
  auto* to = static_cast<__m128i*>(records);
  _mm256_storeu2_m128i(to + 4, to, _mm256_unpacklo_epi64(low_ab, low_cd));
  _mm256_storeu2_m128i(to + 5, to + 1, _mm256_unpackhi_epi64(low_ab, low_cd));
  _mm256_storeu2_m128i(to + 6, to + 2, _mm256_unpacklo_epi64(high_ab, high_cd));
  _mm256_storeu2_m128i(to + 7, to + 3, _mm256_unpackhi_epi64(high_ab, high_cd));
#else
  for (std::size_t k = 0; k < narrow_vector; ++k) {
    const std::uint32_t words[4]{rows[0][k], rows[1][k], rows[2][k], rows[3][k]};
    std::memcpy(static_cast<char*>(records) + sizeof(words) * k, words, sizeof(words));
  }
#endif
}

// Each word of the chosen 16-byte records, into a row of its own. Only the bits of `mask` choose.
template <std::uint32_t mask, std::size_t width>
void gather_transposed(const void* records, const std::uint32_t* chosen, std::uint32_t (&rows)[4][width]) {
  for (std::size_t k = 0; k < width; ++k) {
    std::uint32_t words[4];
    std::memcpy(words, static_cast<const char*>(records) + sizeof(words) * (chosen[k] & mask), sizeof(words));
    for (int word = 0; word < 4; ++word) rows[word][k] = words[word];
  }
}

// A bit for each mark that is -1, not 0.
template <std::size_t width>
std::uint32_t bits_of(const std::int32_t (&marks)[width]) {
  std::uint32_t bits = 0;
  for (std::size_t k = 0; k < width; ++k) bits |= (marks[k] & 1U) << k;
  return bits;
}

// The lanes whose bits are set.
template <std::size_t width>
class Selection {
 public:
  explicit Selection(std::uint32_t bits) {
    for (std::uint32_t k = 0; k < width; ++k) {
      lanes_[count_] = k;
      count_ += bits >> k & 1;
    }
  }
  std::uint32_t count() const { return count_; }
  // Puts those of the 4-byte values side by side. It may write `width` values.
  void copy(const void* values, void* to) const {
    for (std::size_t k = 0; k < count_; ++k)
      std::memcpy(static_cast<char*>(to) + 4 * k,
                  static_cast<const char*>(values) + std::size_t{4} * lanes_[k], 4);
  }

 private:
  std::uint32_t lanes_[width]{}, count_ = 0;
};

#ifdef PERDURE_WIDE_VECTORS

// Whole records are loaded and shuffled, since gather instructions are slow on many processors.
template <std::uint32_t mask>
void gather_transposed(const void* records, const std::uint32_t* chosen, std::uint32_t (&rows)[4][8]) {
  const auto* from = static_cast<const __m128i*>(records);
  __m256i parts[4];
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k)
    parts[k] = _mm256_loadu2_m128i(from + (chosen[4 + k] & mask), from + (chosen[k] & mask));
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
template <std::uint32_t mask>
PERDURE_WIDE_VECTORS void gather_transposed(const void* records, const std::uint32_t* chosen,
                                            std::uint32_t (&rows)[4][16]) {
  const auto* from = static_cast<const __m128i*>(records);
  __m512i parts[4];
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
    parts[k] = _mm512_maskz_broadcast_i32x4(0xffff, from[chosen[k] & mask]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0x00f0, from[chosen[4 + k] & mask]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0x0f00, from[chosen[8 + k] & mask]);
    parts[k] = _mm512_mask_broadcast_i32x4(parts[k], 0xf000, from[chosen[12 + k] & mask]);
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

PERDURE_WIDE_VECTORS inline void round(const float (&values)[16], std::uint32_t (&to)[16]) {
  _mm512_storeu_si512(to, _mm512_maskz_cvtps_epi32(0xffff, _mm512_loadu_ps(values)));
}

inline std::uint32_t bits_of(const std::int32_t (&marks)[8]) {
  return static_cast<std::uint32_t>(
      _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(marks)))));
}

PERDURE_WIDE_VECTORS inline std::uint32_t bits_of(const std::int32_t (&marks)[16]) {
  return _mm512_movepi32_mask(_mm512_loadu_si512(marks));
}

template <>
class Selection<8> {
 public:
  explicit Selection(std::uint32_t bits) : set_(bits), order_(load(&orders[bits])) {}
  std::uint32_t count() const { return std::popcount(set_); }
  void copy(const void* values, void* to) const {
    _mm256_storeu_si256(static_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(load(values), order_));
  }

 private:
  // For each set of marks, the places of the marked.
  alignas(32) static constexpr auto orders = [] {
    std::array<std::array<std::uint32_t, 8>, 256> all{};
    for (std::uint32_t set = 0; set < all.size(); ++set) {
      for (std::uint32_t left = set, k = 0; left != 0; left &= left - 1)
        all[set][k++] = std::countr_zero(left);
    }
    return all;
  }();
  static __m256i load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }

  std::uint32_t set_;
  __m256i order_;
};

template <>
class Selection<16> {
 public:
  explicit Selection(std::uint32_t bits) : set_(static_cast<__mmask16>(bits)) {}
  std::uint32_t count() const { return std::popcount(std::uint32_t{set_}); }
  PERDURE_WIDE_VECTORS void copy(const void* values, void* to) const {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(set_, _mm512_loadu_si512(values)));
  }

 private:
  __mmask16 set_;
};

#endif

}  // namespace perdure::engine::simd
