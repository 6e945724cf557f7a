#pragma once

#include <algorithm>
#include <array>
#include <span>

namespace perdure::engine {

// The polynomial through up to four points, in powers of x - origin, by Newton's divided differences.
inline std::array<double, 4> polynomial_through(std::span<const double> x, std::span<const double> y,
                                                double origin) {
  const int count = static_cast<int>(x.size());
  std::array<double, 4> c{};
  std::ranges::copy(y, c.begin());
  for (int order = 1; order < count; ++order) {
    for (int i = count - 1; i >= order; --i) c[i] = (c[i] - c[i - 1]) / (x[i] - x[i - order]);
  }
  for (int node = count - 2; node >= 0; --node) {
    for (int i = node; i < count - 1; ++i) c[i] -= (x[node] - origin) * c[i + 1];
  }
  return c;
}

}  // namespace perdure::engine
