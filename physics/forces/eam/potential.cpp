#include "physics/forces/eam/potential.hpp"

#include <algorithm>
#include <array>

namespace perdure::engine::eam {
namespace {

// Per interval. These are the central differences that LAMMPS takes too, so coarse tables agree with it.
double slope_at(const std::vector<double>& y, std::size_t k) {
  const std::size_t last = y.size() - 1;
  if (k == 0) return y[1] - y[0];
  if (k == last) return y[last] - y[last - 1];
  if (k == 1 || k == last - 1) return (y[k + 1] - y[k - 1]) / 2;
  return (y[k - 2] - y[k + 2] + 8 * (y[k + 1] - y[k - 1])) / 12;
}

std::array<double, 4> hermite_cubic(const std::vector<double>& y, std::size_t k) {
  const double rise = y[k + 1] - y[k];
  const double left = slope_at(y, k);
  const double right = slope_at(y, k + 1);
  return {y[k], left, 3 * rise - 2 * left - right, left + right - 2 * rise};
}

}  // namespace

double Samples::operator()(double x) const {
  if (x >= end()) return values.back();
  const std::size_t k = std::min(static_cast<std::size_t>(x / spacing), values.size() - 2);
  const double t = x / spacing - static_cast<double>(k);
  const auto c = hermite_cubic(values, k);
  return ((c[3] * t + c[2]) * t + c[1]) * t + c[0];
}

void Samples::append_cubics(std::vector<Cubic>& cubics, double factor) const {
  for (std::size_t k = 0; k + 1 < values.size(); ++k) {
    const auto c = hermite_cubic(values, k);
    const auto scaled = [&](int power) { return static_cast<float>(factor * c[power]); };
    cubics.push_back({scaled(0), scaled(1), scaled(2), scaled(3)});
  }
}

}  // namespace perdure::engine::eam
