#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "runtime/exact/math.hpp"
#include "runtime/exact/noise.hpp"

// Name, arguments, and the range of x in float and in double over which the error is promised.
#define MATH_SET(F)                     \
  F(exp, (x), -105, 89, -747, 710)      \
  F(expm1, (x), -50, 89, -50, 710)      \
  F(log, (x), 0, 4, 0, 4)               \
  F(log1p, (x), -1, 4, -1, 4)           \
  F(pow, (x, y), 0, 4, 0, 4)            \
  F(cbrt, (x), -9, 9, -9, 9)            \
  F(sin, (x), -1e5, 1e5, -1e12, 1e12)   \
  F(cos, (x), -1e5, 1e5, -1e12, 1e12)   \
  F(tan, (x), -1e12, 1e12, -1e12, 1e12) \
  F(asin, (x), -1, 1, -1, 1)            \
  F(acos, (x), -1, 1, -1, 1)            \
  F(atan, (x), -9, 9, -9, 9)            \
  F(atan2, (x, y), -9, 9, -9, 9)        \
  F(sinh, (x), -90, 90, -711, 711)      \
  F(cosh, (x), -90, 90, -711, 711)      \
  F(tanh, (x), -21, 21, -21, 21)        \
  F(erf, (x), -7, 7, -7, 7)             \
  F(erfc, (x), -7, 11, -7, 28)

namespace perdure::engine::math_set {

enum class Function {
#define ENUMERATOR(name, ...) name,
  MATH_SET(ENUMERATOR)
#undef ENUMERATOR
};

struct Entry {
  Function function;
  const char* name;
  double low[2], high[2];  // float, double
};

inline constexpr Entry entries[] = {
#define ENTRY(name, arguments, a, b, c, d) {Function::name, #name, {a, c}, {b, d}},
    MATH_SET(ENTRY)
#undef ENTRY
};

template <class T>
HD T ours(Function function, T x, T y) {
  switch (function) {
#define CASE(name, arguments, ...) \
  case Function::name: return math::name arguments;
    MATH_SET(CASE)
#undef CASE
  }
  return 0;
}

template <class T>
T libm(Function function, T x, T y) {
  switch (function) {
#define CASE(name, arguments, ...) \
  case Function::name: return std::name arguments;
    MATH_SET(CASE)
#undef CASE
  }
  return 0;
}

template <class T>
struct Arguments {
  T x, y;
};

// In turn: uniform over the range, uniform over ever smaller parts of it, and any bits at all.
template <class T>
Arguments<T> sample(const Entry& entry, std::uint64_t index) {
  const std::uint64_t first = scramble(2 * index + 1), second = scramble(2 * index + 2);
  if (index % 3 == 2) {
    using Bits = math::detail::Bits<T>;
    return {math::bit_cast<T>(static_cast<Bits>(first)), math::bit_cast<T>(static_cast<Bits>(second))};
  }
  const auto unit = [](std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; };
  const double low = entry.low[sizeof(T) / 8], high = entry.high[sizeof(T) / 8];
  const double shrink = index % 3 == 0 ? 1 : 1 / static_cast<double>(std::uint64_t{1} << first % 41);
  const double y_max = entry.function != Function::pow ? 9 : sizeof(T) == 4 ? 200 : 2000;
  return {static_cast<T>((low + (high - low) * unit(first)) * shrink),
          static_cast<T>(y_max * (2 * unit(second) - 1) * shrink)};
}

template <class T>
std::vector<Arguments<T>> special_arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN(), -Limits::quiet_NaN()};
  for (T value : {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, T{2}, T{3}, Limits::max(),
                  Limits::infinity()}) {
    values.insert(values.end(), {value, -value});
  }
  std::vector<Arguments<T>> pairs;
  for (T x : values) {
    for (T y : values) pairs.push_back({x, y});
  }
  return pairs;
}

// All NaNs count as one.
template <class T>
HD std::uint64_t canonical_bits(T value) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return value != value ? ~std::uint64_t{0} : math::bit_cast<math::detail::Bits<T>>(value);
}

}  // namespace perdure::engine::math_set
