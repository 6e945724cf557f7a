#include "io/sweep/range.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/sweep/sweep.hpp"
#include "runtime/exact/exponentials.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr int linear_digits = 9, logarithmic_digits = 6;
constexpr double magnitude_max = 1e100;

double number_in(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double with_digits(double value, int digits) { return number_in(fmt::format("{:.{}e}", value, digits - 1)); }

// The rounding errors of a sum go with its largest term, however near zero the result is.
double rounded_sum(double value, double largest) {
  const std::string scientific = fmt::format("{:e}", largest);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  const double rounded = number_in(fmt::format("{:.{}f}", value, std::max(12 - exponent, 0)));
  return rounded == std::floor(rounded) ? rounded : with_digits(rounded, linear_digits);
}

double end_of(const Setting& end, bool logarithmic) {
  const double value = logarithmic ? end.positive() : end.real();
  if (std::abs(value) > magnitude_max || (value != 0 && std::abs(value) < 1 / magnitude_max))
    end.refuse("is too far from 1 for a range; list such values");
  return value;
}

std::vector<double> by_step(const Setting& step, double from, double to) {
  const double intervals = std::abs(to - from) / step.positive() + 1e-9;
  if (intervals >= sweep_points_max) step.refuse(fmt::format("makes more than {} values", sweep_points_max));
  std::vector<double> values{from};
  for (int i = 1; i <= intervals; ++i) {
    const double value = from + i * std::copysign(step.real(), to - from);
    values.push_back(rounded_sum(value, std::max(std::abs(from), std::abs(value))));
  }
  return values;
}

std::vector<double> by_count(const Setting& count, double from, double to, bool logarithmic) {
  const auto intervals = static_cast<int>(count.integer_in(2, sweep_points_max)) - 1;
  std::vector<double> values{from};
  for (int i = 1; i < intervals; ++i) {
    const double fraction = static_cast<double>(i) / intervals;
    values.push_back(
        logarithmic ? with_digits(from * math::pow(to / from, fraction), logarithmic_digits)
                    : rounded_sum(from + (to - from) * fraction, std::max(std::abs(from), std::abs(to))));
  }
  values.push_back(to);
  return values;
}

}  // namespace

bool is_sweep_range(const Setting& setting) {
  return setting.kind() == Setting::Kind::table &&
         std::ranges::any_of(setting.entries(), [](const Setting& entry) {
           return (entry.name() == "from" || entry.name() == "to") && entry.kind() != Setting::Kind::table &&
                  entry.kind() != Setting::Kind::list;
         });
}

std::vector<Setting> values_of_range(const Setting& range) {
  range.allow_only({"from", "to", "count", "step", "scale", "round"});
  const bool logarithmic = range.choice_or("scale", {"linear", "log"}, 0) == 1;
  const double from = end_of(range.at("from"), logarithmic), to = end_of(range.at("to"), logarithmic);
  const auto count = range.find("count"), step = range.find("step");
  if (count.has_value() == step.has_value()) {
    range.refuse(
        "a range needs either `count` or `step`. To sweep over ramps, list them: [{ from = 2, to = 1 }, "
        "...]");
  }
  if (step && logarithmic) step->refuse("a logarithmic range takes `count`, not `step`");
  const bool whole = range.boolean_or("round", false);
  std::vector<Setting> values;
  for (const double value : step ? by_step(*step, from, to) : by_count(*count, from, to, logarithmic)) {
    const double kept = whole ? std::round(value) : value;
    if (whole && !values.empty() && values.back().real() == kept) continue;
    values.push_back(Draft(kept).finish());
  }
  return values;
}

}  // namespace perdure::engine
