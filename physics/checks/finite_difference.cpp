#include "physics/checks/finite_difference.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/exact/basic_math.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::checks {
namespace {

using math::abs;
using Agreement = Slope::Agreement;

constexpr double tolerance = 2e-3;

struct Estimate {
  double force, expected;
  double uncertainty;  // how far the two may differ through rounding or lack of smoothness
  bool is_flat;

  double error() const { return force - expected; }
};

// The energy's drop over the stretch, against the force's integral by Simpson's rule. Unlike a central
// difference, that is accurate on a stretch long enough to rise above float's rounding.
Estimate estimate(const Line& line, double reach) {
  std::array<double, 5> u{};
  std::array<double, 5> f{};
  for (int k = 0; k < 5; ++k) {
    const LineSample sample = line.at(reach * (k - 2) / 2);
    u[k] = sample.energy;
    f[k] = sample.force;
  }
  const auto roughness = [](const auto& y) { return abs(y[0] - 4 * y[1] + 6 * y[2] - 4 * y[3] + y[4]); };
  return {(f[0] + 4 * f[1] + 2 * f[2] + 4 * f[3] + f[4]) / 12, (u[0] - u[4]) / (2 * reach),
          roughness(f) + (roughness(u) + 0x1p-22 * abs(u[2])) / reach, std::ranges::count(u, u[2]) == 5};
}

// The value that most of these share, within 2%.
std::optional<double> common_value(std::vector<double> values) {
  const std::size_t all = values.size();
  std::erase_if(values, [](double value) { return !math::is_finite(value); });
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  const auto near =
      std::ranges::count_if(values, [&](double v) { return abs(v - median) <= abs(median) / 50; });
  return static_cast<std::size_t>(near) * 4 >= all * 3 ? std::optional(median) : std::nullopt;
}

std::string likely_cause(const std::vector<Slope>& wrong, const std::string& what) {
  for (const int power : {0, 1, -1}) {
    std::vector<double> ratios;
    for (const Slope& slope : wrong) {
      const double scale = power == 0 ? 1 : power == 1 ? slope.distance : 1 / slope.distance;
      ratios.push_back(slope.force / (slope.expected * scale));
    }
    const std::optional<double> ratio = common_value(ratios);
    if (!ratio || (*ratio == 0 && power != 0)) continue;
    if (*ratio == 0) return fmt::format("the {} is left out", what);
    std::vector<std::string> causes;
    if (*ratio < 0) causes.push_back(fmt::format("a wrong sign (the {} is minus the energy's slope)", what));
    if (power != 0)
      causes.push_back(
          fmt::format("{} 1/r (force_over_r is -(dU/dr) / r)", power > 0 ? "a missing" : "an extra"));
    if (causes.empty() || abs(abs(*ratio) - 1) > 0.02)
      causes.push_back(
          fmt::format("a wrong factor (the {} is {:.3g} times what it should be)", what, abs(*ratio)));
    std::string text = causes.front();
    for (std::size_t k = 1; k < causes.size(); ++k) text += " and " + causes[k];
    return text;
  }
  return fmt::format("a term that is wrong or missing, in the {} or in the energy", what);
}

}  // namespace

// A true error is the same on stretches of two sizes. Rounding grows as they shrink, and a kink drops out.
Slope slope_of(const Line& line) {
  Slope slope{Agreement::unclear, 0, 0, true};
  std::optional<Estimate> longer;
  for (const double share : {0x1p-5, 0x1p-7, 0x1p-9, 0x1p-11}) {
    const Estimate now = estimate(line, share * line.length);
    const double error = abs(now.error());
    if (!math::is_finite(error)) continue;
    slope.is_flat &= now.is_flat;
    if (error <= tolerance * abs(now.force) + line.negligible)
      return {Agreement::agrees, now.force, now.expected, slope.is_flat};
    if (slope.agreement == Agreement::unclear && longer &&
        error > 2 * std::max(now.uncertainty, longer->uncertainty) &&
        abs(now.error() - longer->error()) < error / 8) {
      slope = {Agreement::differs, now.force, now.expected, slope.is_flat};
    }
    longer = now;
  }
  return slope;
}

Result summarise_slopes(const std::vector<Slope>& slopes, const std::string& what) {
  const auto result = [](Outcome outcome, std::string detail) {
    return Result{"", "finite difference", outcome, std::move(detail)};
  };
  std::vector<Slope> wrong;
  std::size_t clear = 0;
  for (const Slope& slope : slopes) {
    if (slope.agreement == Agreement::differs) wrong.push_back(slope);
    if (slope.agreement != Agreement::unclear) ++clear;
  }
  if (!wrong.empty() && std::ranges::all_of(slopes, &Slope::is_flat))
    return result(Outcome::skipped, fmt::format("it gives a {} but no energy to compare that with", what));
  // Noise can pass for an error at an odd point.
  if (wrong.size() * 2 > clear || (wrong.size() >= 2 && wrong.size() * 64 >= clear)) {
    const Slope& example = wrong[wrong.size() / 2];
    return result(
        Outcome::failed,
        fmt::format("the {} is {:.5g} where the energy gives {:.5g}, at {}; {} of {} points differ. "
                    "Likely cause: {}",
                    what, example.force, example.expected, example.place, wrong.size(), clear,
                    likely_cause(wrong, what)));
  }
  if (clear * 4 < slopes.size())
    return result(Outcome::skipped, "the energy is too rough, or too large for float, to show its slope");
  return result(Outcome::passed, "");
}

}  // namespace perdure::engine::checks
