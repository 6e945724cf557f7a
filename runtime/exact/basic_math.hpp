#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "runtime/exact/hd.hpp"

// Operations that IEEE 754 rounds correctly, and so alike on every back end.
namespace perdure::math {

inline constexpr double pi = 3.141592653589793;

template <class To, class From>
HD To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof(result));
  return result;
}

HD float sqrt(float x) { return ::sqrtf(x); }
HD double sqrt(double x) { return ::sqrt(x); }
HD float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
HD double fma(double a, double b, double c) { return ::fma(a, b, c); }
HD float abs(float x) { return ::fabsf(x); }
HD double abs(double x) { return ::fabs(x); }
HD float floor(float x) { return ::floorf(x); }
HD double floor(double x) { return ::floor(x); }
HD float rint(float x) { return ::rintf(x); }
HD double rint(double x) { return ::rint(x); }
HD bool is_finite(float x) { return abs(x) <= 0x1.fffffep127f; }
HD bool is_finite(double x) { return abs(x) <= 0x1.fffffffffffffp1023; }

// Not fmin and fmax, whose choice between the two zeros is the platform's.
template <class T>
HD T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
HD T max(T a, T b) {
  return a < b ? b : a;
}

// 1 / x, in three GPU instructions, for 2^-126 <= |x| <= 2^126. Zero for a larger finite x, otherwise NaN.
HD float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float estimate;  // one Newton step rounds it correctly; a test tries every float
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return fma(estimate, fma(-x, estimate, 1.f), estimate);
#else
  const float quotient = 1.f / x;
  const float beyond = 0.f * x;
  return abs(x) < 0x1p-126f ? NAN : abs(x) > 0x1p126f ? beyond : quotient;
#endif
}

}  // namespace perdure::math
