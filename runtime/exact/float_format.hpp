#pragma once

#include "runtime/exact/basic_math.hpp"

// What the math set needs to know of float and double, so that each function is written once for both.
namespace perdure::math::detail {

template <class T>
struct Format;

// A constant in several parts is their sum: each is the nearest value to what those before it leave.
template <>
struct Format<float> {
  using Bits = std::uint32_t;
  using Integer = std::int32_t;
  static constexpr int mantissa_bits = 23, bias = 127;
  static constexpr float smallest_normal = 0x1p-126f;
  static constexpr float ln2 = 0x1.62e43p-1f, ln2_low = -0x1.05c61p-29f;
  static constexpr float half_pi = 0x1.921fb6p0f, half_pi_low = -0x1.777a5cp-25f,
                         half_pi_lowest = -0x1.ee59dap-50f;
  static constexpr float exp_limit = 104, erfc_limit = 10.1f;  // beyond these, results are zero or infinite
  static constexpr float angle_limit = 0x1p22f;
};

template <>
struct Format<double> {
  using Bits = std::uint64_t;
  using Integer = std::int64_t;
  static constexpr int mantissa_bits = 52, bias = 1023;
  static constexpr double smallest_normal = 0x1p-1022;
  static constexpr double ln2 = 0x1.62e42fefa39efp-1, ln2_low = 0x1.abc9e3b39803fp-56;
  static constexpr double half_pi = 0x1.921fb54442d18p0, half_pi_low = 0x1.1a62633145c07p-54,
                          half_pi_lowest = -0x1.f1976b7ed8fbcp-110;
  static constexpr double exp_limit = 746, erfc_limit = 27.3;
  static constexpr double angle_limit = 0x1p50;
};

template <class T>
using Bits = typename Format<T>::Bits;

template <class T>
HD bool has_sign(T x) {
  return bit_cast<typename Format<T>::Integer>(x) < 0;
}

template <class T>
HD T times_sign_of(T value, T x) {
  return has_sign(x) ? -value : value;
}

// For the exponent of a normal number.
template <class T>
HD T power_of_two(int exponent) {
  return bit_cast<T>(static_cast<Bits<T>>(exponent + Format<T>::bias) << Format<T>::mantissa_bits);
}

// x 2^exponent, for twice the range of exponents.
template <class T>
HD T scale(T x, int exponent) {
  const int half = exponent >> 1;
  return x * power_of_two<T>(half) * power_of_two<T>(exponent - half);
}

template <class T>
struct Rounded {
  T value;
  int low_bits;  // the last 16, signed
};

// The whole number nearest to a b. It is read from a sum's mantissa, because x86 and CUDA convert NaN and
// large values to integers differently.
template <class T>
HD Rounded<T> round_product(T a, T b) {
  constexpr T shift = static_cast<T>(Bits<T>{3} << (Format<T>::mantissa_bits - 1));
  const T sum = fma(a, b, shift);
  return {sum - shift, static_cast<int>(bit_cast<Bits<T>>(sum) << 16) >> 16};
}

}  // namespace perdure::math::detail
