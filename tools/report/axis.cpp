#include "tools/report/axis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/report/labels.hpp"

namespace perdure::engine {
namespace {

constexpr double largest_plotted = 1e300, smallest_plotted = 1e-300;  // so that differences stay finite
constexpr std::size_t letters_across = 38;                            // on a narrow screen

// The least of 1, 2 or 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

std::string step_label(double step, double largest, int digits) {
  static constexpr std::array suffixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t thousands = 0;
  for (; largest >= (thousands == 0 ? 1e4 : 1e3) && thousands + 1 < suffixes.size(); ++thousands) {
    largest /= 1000;
    step /= 1000;
  }
  return number_text(step, digits) + (step == 0 ? "" : suffixes[thousands]);
}

std::size_t letters_needed(const std::vector<Tick>& ticks) {
  std::size_t longest = 0;
  for (const Tick& tick : ticks) longest = std::max(longest, letters_in(tick.label));
  return ticks.size() * (longest + 1);
}

}  // namespace

void AxisRange::take(double value) {
  if (!std::isfinite(value)) return;
  least = std::min(least, value);
  most = std::max(most, value);
}

// Counted, because far from zero adding a step may change nothing.
void Axis::tick_multiples(double step, const auto& label_of) {
  ticks_.clear();
  const bool is_logarithmic = kind_ == Kind::logarithmic;
  const double from = is_logarithmic ? std::pow(10.0, from_) : from_,
               to = is_logarithmic ? std::pow(10.0, to_) : to_;
  const double first = std::ceil(from / step - 1e-9);
  for (int i = 0; i < 12 && first + i <= to / step + 1e-9; ++i)
    ticks_.push_back({(first + i) * step, label_of((first + i) * step)});
}

Axis::Axis(Kind kind, AxisRange range, double margin, bool is_horizontal) : kind_(kind) {
  if (range.empty()) range = {1, 1};
  from_ = transformed(range.least);
  to_ = transformed(range.most);
  const double size = std::max(std::abs(from_), std::abs(to_));
  double extra = margin * (to_ - from_);
  if (to_ - from_ <= std::max(1e-13 * size, smallest_plotted)) {
    extra = kind == Kind::linear && size > smallest_plotted ? size / 20 : std::max(1.0, 1e-12 * size);
  }
  from_ -= extra;
  to_ += extra;
  if (kind == Kind::logarithmic) {
    from_ = std::max(from_, -307.0);
    to_ = std::min(to_, 307.0);
  }
  if (kind == Kind::clock) {
    tick_clock();
  } else if (kind == Kind::logarithmic && to_ - from_ >= 1) {
    tick_decades(6);
  } else {
    int intervals = 7;
    do {
      tick_evenly(intervals);
    } while (is_horizontal && letters_needed(ticks_) > letters_across && --intervals > 1);
  }
}

Axis::Axis(const std::vector<std::string>& names)
    : from_(-0.5), to_(static_cast<double>(names.size()) - 0.5) {
  const std::size_t stride = 1 + names.size() / 9, letters = letters_across * stride / names.size();
  for (std::size_t i = 0; i < names.size(); i += stride)
    ticks_.push_back({static_cast<double>(i), name_text(names[i], letters)});
}

double Axis::transformed(double value) const {
  if (kind_ == Kind::logarithmic) return std::log10(std::clamp(value, smallest_plotted, largest_plotted));
  return std::clamp(value, -largest_plotted, largest_plotted);
}

double Axis::share(double value) const {
  return std::clamp((transformed(value) - from_) / (to_ - from_), -1.0, 2.0);
}

void Axis::tick_evenly(int intervals) {
  const bool is_logarithmic = kind_ == Kind::logarithmic;
  const double from = is_logarithmic ? std::pow(10.0, from_) : from_,
               to = is_logarithmic ? std::pow(10.0, to_) : to_;
  const double step = std::max(round_step((to - from) / intervals), kind_ == Kind::steps ? 1.0 : 0.0);
  const double largest = std::max({std::abs(from), std::abs(to), step});
  const int digits = std::clamp(static_cast<int>(std::log10(largest / step)) + 2, 6, 16);
  tick_multiples(step, [&](double value) {
    return kind_ == Kind::steps ? step_label(value, largest, digits) : number_text(value, digits);
  });
}

void Axis::tick_decades(int intervals) {
  const int stride = static_cast<int>(std::ceil((to_ - from_) / intervals));
  const bool names_minors = to_ - from_ < 2;
  for (int decade = static_cast<int>(std::floor(from_)); decade <= to_; ++decade) {
    for (int digit = 1; digit <= (stride == 1 ? 9 : 1); ++digit) {
      const double value = digit * std::pow(10.0, decade);
      const bool is_named = digit == 1 ? decade % stride == 0 : names_minors && (digit == 2 || digit == 5);
      if (share(value) < -1e-9 || share(value) > 1 + 1e-9 || (stride > 5 && !is_named)) continue;
      ticks_.push_back({value, is_named ? number_text(value, 3) : ""});
    }
  }
}

void Axis::tick_clock() {
  constexpr double hour = 3600, day = 86400;
  static constexpr std::array<double, 16> steps{
      1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour};
  const double least = (to_ - from_) / 4;
  const auto* found = std::ranges::lower_bound(steps, least);
  const double step = found != steps.end() ? *found : day * round_step(std::max(least / day, 1.0));
  tick_multiples(step, [&](double time) {
    return date_text(time, step < 60 ? "%T" : std::fmod(time, day) == 0 ? "%b %d" : "%R");
  });
}

}  // namespace perdure::engine
