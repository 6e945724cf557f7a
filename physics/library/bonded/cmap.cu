#include "physics/library/bonded/cmap.hpp"

#include <array>

namespace perdure::library {
namespace {

using Cubic = std::array<double, 4>;

// The periodic spline through values one apart, as a cubic for each interval.
std::vector<Cubic> periodic_spline(const std::vector<double>& y) {
  const std::size_t n = y.size();
  std::vector<double> curvatures(n);
  // Each pass at least halves the error.
  for (int pass = 0; pass < 56; ++pass) {
    for (std::size_t i = 0; i < n; ++i) {
      const std::size_t before = i == 0 ? n - 1 : i - 1, after = i + 1 == n ? 0 : i + 1;
      curvatures[i] = (6 * (y[before] - 2 * y[i] + y[after]) - curvatures[before] - curvatures[after]) / 4;
    }
  }
  std::vector<Cubic> cubics(n);
  for (std::size_t i = 0; i < n; ++i) {
    const double here = curvatures[i], next = curvatures[(i + 1) % n];
    cubics[i] = {y[i], y[(i + 1) % n] - y[i] - (2 * here + next) / 6, here / 2, (next - here) / 6};
  }
  return cubics;
}

}  // namespace

// A spline along phi through each row, and then one along psi through each factor of those.
void Cmap::load(KernelSetup& setup) {
  const Setting given = setup.at("energies");
  const std::vector<Setting>& energies = given.list();
  const auto n = static_cast<std::size_t>(math::sqrt(static_cast<double>(energies.size())));
  if (n * n != energies.size() || n < 2 || n > 1024)
    given.refuse("must have n * n numbers, with n from 2 to 1024, but has " +
                 std::to_string(energies.size()));

  std::vector<double> line(n);
  std::vector<std::vector<Cubic>> rows(n);
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = 0; i < n; ++i) {
      line[i] = energies[i + n * j].real();
      if (math::abs(line[i]) > 1e30)
        energies[i + n * j].refuse("is beyond single precision; choose other units");
    }
    rows[j] = periodic_spline(line);
  }
  std::vector<Patch> found(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t power = 0; power < 4; ++power) {
      for (std::size_t j = 0; j < n; ++j) line[j] = rows[j][i][power];
      const std::vector<Cubic> column = periodic_spline(line);
      for (std::size_t j = 0; j < n; ++j) {
        for (std::size_t k = 0; k < 4; ++k)
          found[i + n * j].factors[power][k] = static_cast<Real>(column[j][k]);
      }
    }
  }
  size = static_cast<int>(n);
  cells_per_radian = static_cast<Real>(size / (2 * math::pi));
  setup.constant(patches, std::move(found));
}

}  // namespace perdure::library

PERDURE_CROSSTERM(perdure::library::Cmap)
