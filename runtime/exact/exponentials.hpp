#pragma once

#include "runtime/exact/float_format.hpp"
#include "runtime/exact/polynomials.hpp"

// Exponentials, logarithms, powers and error functions: see math.hpp.
namespace perdure::math {
namespace detail {

// The value (1 + excess) 2^exponent.
template <class T>
struct Exponential {
  T excess;
  int exponent;
};

// exp(x + small), where the sum is never rounded. |small| < 1.
template <class T>
HD Exponential<T> exp_of_sum(T x, T small, T rounded_sum) {
  const Rounded<T> k = round_product(rounded_sum, static_cast<T>(1.4426950408889634));
  const T r = fma(k.value, -Format<T>::ln2, x) + fma(k.value, -Format<T>::ln2_low, small);
  return {fma(r * r, exp_tail(r), r), k.low_bits};
}

template <class T>
HD Exponential<T> exp_parts(T x) {
  constexpr T limit = Format<T>::exp_limit;
  x = min(max(x, -limit), limit);
  return exp_of_sum(x, -T{0}, x);
}

template <class T>
HD T value_of(Exponential<T> e) {
  return scale(1 + e.excess, e.exponent);
}

// The value (1 + excess) 2^exponent, with sqrt(1/2) <= 1 + excess < sqrt(2).
template <class T>
struct Factored {
  T excess, exponent;
};

template <class T>
HD Factored<T> factor(T x) {
  constexpr int width = Format<T>::mantissa_bits;
  const bool denormal = x < Format<T>::smallest_normal;
  const auto bits = bit_cast<Bits<T>>(denormal ? x * power_of_two<T>(width) : x);
  const auto above = bits - bit_cast<Bits<T>>(static_cast<T>(0.7071067811865476));
  const int exponent = static_cast<int>(static_cast<typename Format<T>::Integer>(above) >> width);
  return {bit_cast<T>(bits - (static_cast<Bits<T>>(exponent) << width)) - 1,
          static_cast<T>(exponent - (denormal ? width : 0))};
}

// `usual` where x is positive and finite.
template <class T>
HD T log_or_special(T x, T usual) {
  const T special = x == 0 ? -static_cast<T>(INFINITY) : x < 0 ? static_cast<T>(NAN) : x;
  return (x > 0) & is_finite(x) ? usual : special;
}

// An unrounded sum.
struct Wide {
  double high, low;
};

// For |a| >= |b|, or a = 0.
HD Wide wide_sum(double a, double b) { return {a + b, b - ((a + b) - a)}; }
HD Wide wide_product(double a, double b) { return {a * b, fma(a, b, -(a * b))}; }

// To about 64 bits, which pow needs, by log(1 + f) = 2 atanh(s) with s = f / (2 + f).
HD Wide wide_log(double x) {
  const auto [f, exponent] = factor(x);
  const Wide divisor = wide_sum(2, f);
  const double s = f / divisor.high;
  const double s_low = fma(-s, divisor.low, fma(-s, divisor.high, f)) / divisor.high;
  const Wide square = wide_product(s, s);
  const Wide cube = wide_product(square.high, s);
  const double third = cube.high * (1. / 3);
  const double third_low = (fma(-3., third, cube.high) + fma(square.low, s, cube.low)) * (1. / 3);
  const Wide series = wide_sum(s, third);
  const double series_low = fma(cube.high * square.high, atanh_tail(square.high),
                                series.low + third_low + fma(s_low, square.high, s_low));
  const Wide octaves = wide_product(exponent, Format<double>::ln2);
  const Wide sum = wide_sum(octaves.high, 2 * series.high);
  return wide_sum(sum.high,
                  fma(2., series_low, sum.low + fma(exponent, Format<double>::ln2_low, octaves.low)));
}

// x^y for x >= 0.
HD double pow_of_magnitude(double x, double y) {
  const Wide logarithm = wide_log(x);
  const Wide product = wide_product(y, log_or_special(x, logarithm.high));
  if (!(abs(product.high) < Format<double>::exp_limit)) return value_of(exp_parts(product.high));
  return value_of(exp_of_sum(product.high, fma(y, logarithm.low, product.low), product.high));
}

HD float inverse_of(float x) { return reciprocal(x); }
HD double inverse_of(double x) { return 1 / x; }

// With a = |x|, erfc(a) = exp(-a^2 + h) / d, where d = 1 + 1.5 a keeps h small. The rounding errors of
// a^2, d and 1 / d are found exactly and join h.
template <class T>
HD T erfc(T x) {
  constexpr T limit = Format<T>::erfc_limit;
  const T a = min(abs(x), limit);
  const T square = a * a;
  const T d = fma(T{1.5}, a, T{1});
  const T inverse = inverse_of(d);
  const T inverse_error = fma(-fma(T{1.5}, a, 1 - d), inverse, fma(-d, inverse, T{1}));
  const T h = erfc_exponent(fma(a, inverse_of(a + 2), T{-0.375})) + (inverse_error - fma(a, a, -square));
  const Exponential<T> e = exp_of_sum(-square, h, h - square);
  const T tail = scale(fma(inverse, e.excess, inverse), e.exponent);
  return x < 0 ? 2 - tail : tail;
}

}  // namespace detail

HD float exp(float x) { return detail::value_of(detail::exp_parts(x)); }
HD double exp(double x) { return detail::value_of(detail::exp_parts(x)); }

HD double expm1(double x) {
  const auto e = detail::exp_parts(max(x, -40.));
  if (x == 0) return x;
  if (!(x < 40)) return detail::value_of(e);
  const double power = detail::power_of_two<double>(e.exponent);
  return fma(power, e.excess, power - 1);
}

HD float log(float x) {
  using Format = detail::Format<float>;
  const auto [f, exponent] = detail::factor(x);
  return detail::log_or_special(x, fma(exponent, Format::ln2, fma(f * f, detail::log_tail(f), f)));
}
HD double log(double x) { return detail::log_or_special(x, detail::wide_log(x).high); }

HD double log1p(double x) {
  const double sum = 1 + x;
  if (sum == 1) return x;
  const detail::Wide logarithm = detail::wide_log(sum);
  return detail::log_or_special(sum, logarithm.high + (logarithm.low + (x - (sum - 1)) / sum));
}

// Special values as in C.
HD double pow(double x, double y) {
  if (y == 0 || x == 1 || (x == -1 && abs(y) == INFINITY)) return 1;
  const bool whole = floor(y) == y;
  if (x < 0 && is_finite(x) && !whole) return NAN;
  const double magnitude = detail::pow_of_magnitude(abs(x), y);
  return whole && floor(y / 2) != y / 2 ? detail::times_sign_of(magnitude, x) : magnitude;
}

// By repeated squaring: fast, with an error that grows with n.
template <class T>
HD T powi(T x, int n) {
  T power = 1;
  for (unsigned left = n < 0 ? 0u - static_cast<unsigned>(n) : static_cast<unsigned>(n); left != 0;
       left >>= 1) {
    if (left & 1) power *= x;
    x *= x;
  }
  return n < 0 ? 1 / power : power;
}

// Exact for perfect cubes, because Newton's step sees the exact residual.
HD double cbrt(double x) {
  if (x == 0 || !is_finite(x)) return x;
  const bool tiny = abs(x) < 0x1p-600;
  const double a = abs(x) * (tiny ? 0x1p600 : 1);
  const double guess = exp(log(a) / 3);
  const detail::Wide square = detail::wide_product(guess, guess);
  const double root = guess - fma(square.low, guess, fma(square.high, guess, -a)) / (3 * square.high);
  return detail::times_sign_of(root * (tiny ? 0x1p-200 : 1), x);
}

HD double cosh(double x) {
  auto half = detail::exp_parts(abs(x));
  half.exponent -= 1;
  const double growing = detail::value_of(half);
  return growing + 0.25 / growing;
}

HD double sinh(double x) {
  if (abs(x) > 20) return detail::times_sign_of(cosh(x), x);
  const double t = expm1(abs(x));
  return detail::times_sign_of(0.5 * (t + t / (t + 1)), x);
}

HD double tanh(double x) {
  const double t = expm1(2 * min(abs(x), 20.));
  return detail::times_sign_of(t / (t + 2), x);
}

HD float erfc(float x) { return detail::erfc(x); }
HD double erfc(double x) { return detail::erfc(x); }

HD double erf(double x) {
  return abs(x) < 1 ? fma(x, detail::erf_tail(x * x), x) : detail::times_sign_of(1 - erfc(abs(x)), x);
}

// These are computed in double.
HD float expm1(float x) { return static_cast<float>(expm1(double{x})); }
HD float log1p(float x) { return static_cast<float>(log1p(double{x})); }
HD float pow(float x, float y) { return static_cast<float>(pow(double{x}, double{y})); }
HD float cbrt(float x) { return static_cast<float>(cbrt(double{x})); }
HD float cosh(float x) { return static_cast<float>(cosh(double{x})); }
HD float sinh(float x) { return static_cast<float>(sinh(double{x})); }
HD float tanh(float x) { return static_cast<float>(tanh(double{x})); }
HD float erf(float x) { return static_cast<float>(erf(double{x})); }

}  // namespace perdure::math
