#pragma once

#include <cstddef>

// Hot CPU loops are compiled twice on x86-64, and the wide form is taken where the processor has AVX-512.
#ifdef __AVX2__
#define PERDURE_WIDE_VECTORS \
  __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,prefer-vector-width=512")))
#endif

namespace perdure::engine {

// In 32-bit lanes.
inline constexpr std::size_t narrow_vector = 8, wide_vector = 16;

// The width that this process uses. PERDURE_AVX512=0 keeps it narrow.
std::size_t vector_width();

#ifdef PERDURE_WIDE_VECTORS
template <class Body>
PERDURE_WIDE_VECTORS __attribute__((flatten)) auto with_wide_vectors(const Body& body) {
  return body.template operator()<wide_vector>();
}
#endif

// Calls body.operator()<width>(), which is compiled, with all that it calls, for vectors of that width.
template <class Body>
__attribute__((flatten)) auto with_vectors([[maybe_unused]] std::size_t width, const Body& body) {
#ifdef PERDURE_WIDE_VECTORS
  if (width == wide_vector) return with_wide_vectors(body);
#endif
  return body.template operator()<narrow_vector>();
}

}  // namespace perdure::engine
