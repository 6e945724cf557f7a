#pragma once

#include "runtime/exact/float_format.hpp"
#include "runtime/exact/polynomials.hpp"

// Trigonometric functions and their inverses: see math.hpp.
namespace perdure::math {
namespace detail {

// An angle as quarter turns, and the sine and cosine of the rest.
template <class T>
struct Turned {
  int quarters;
  T sin, cos;
};

// NaN beyond angle_limit, where neighbouring values of x are a large part of a turn apart.
template <class T>
HD Turned<T> turn(T x) {
  using F = Format<T>;
  x = abs(x) <= F::angle_limit ? x : static_cast<T>(NAN);
  const Rounded<T> k = round_product(x, static_cast<T>(2 / pi));
  const T r = fma(k.value, -F::half_pi_lowest, fma(k.value, -F::half_pi_low, fma(k.value, -F::half_pi, x)));
  const T square = r * r;
  return {k.low_bits, x == 0 ? x : fma(r * square, sin_tail(square), r), fma(square, cos_tail(square), T{1})};
}

template <class T>
HD T sine(Turned<T> angle, int more_quarters) {
  const int quarters = angle.quarters + more_quarters;
  const T value = quarters & 1 ? angle.cos : angle.sin;
  return quarters & 2 ? -value : value;
}

// quarters pi / 2 + s + s square tail, the small parts first.
template <class T>
HD T arc(T quarters, T s, T square, T tail) {
  return fma(quarters, Format<T>::half_pi, s + fma(s * square, tail, quarters * Format<T>::half_pi_low));
}

// Above 1/2, by acos(a) = 2 asin(sqrt((1 - a) / 2)).
template <class T>
HD T acos(T x) {
  const bool outer = abs(x) > T{0.5};
  const T square = outer ? fma(abs(x), T{-0.5}, T{0.5}) : x * x;
  const T chord = 2 * sqrt(square);
  const T quarters = outer ? (x < 0 ? T{2} : T{0}) : T{1};
  return arc(quarters, outer ? (x < 0 ? -chord : chord) : -x, square, asin_tail(square));
}

// Special values as in C.
template <class T>
HD T atan2(T y, T x) {
  const bool steep = abs(y) > abs(x);
  const T small = steep ? abs(x) : abs(y), large = steep ? abs(y) : abs(x);
  const T quotient = small / large;
  const T ratio = small == large ? (large == 0 ? T{0} : T{1}) : quotient;
  const T quarters = steep ? T{1} : has_sign(x) ? T{2} : T{0};
  const T square = ratio * ratio;
  return times_sign_of(arc(quarters, steep != has_sign(x) ? -ratio : ratio, square, atan_tail(square)), y);
}

}  // namespace detail

HD float sin(float x) { return detail::sine(detail::turn(x), 0); }
HD double sin(double x) { return detail::sine(detail::turn(x), 0); }
HD float cos(float x) { return detail::sine(detail::turn(x), 1); }
HD double cos(double x) { return detail::sine(detail::turn(x), 1); }
HD float acos(float x) { return detail::acos(x); }
HD double acos(double x) { return detail::acos(x); }
HD float atan2(float y, float x) { return detail::atan2(y, x); }
HD double atan2(double y, double x) { return detail::atan2(y, x); }
HD float atan(float x) { return atan2(x, 1.f); }
HD double atan(double x) { return atan2(x, 1.); }

HD double tan(double x) {
  const auto angle = detail::turn(x);
  return detail::sine(angle, 0) / detail::sine(angle, 1);
}
HD double asin(double x) { return atan2(x, sqrt(fma(-x, x, 1.))); }

// These are computed in double.
HD float tan(float x) { return static_cast<float>(tan(double{x})); }
HD float asin(float x) { return static_cast<float>(asin(double{x})); }

}  // namespace perdure::math
