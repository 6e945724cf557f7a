#pragma once

// The range and the ticks of a plot's axis.

#include <limits>
#include <string>
#include <vector>

namespace perdure::engine {

// The least and the most of some numbers. It ignores nan and inf.
struct AxisRange {
  double least = std::numeric_limits<double>::infinity(), most = -least;

  void take(double value);
  bool empty() const { return least > most; }
};

struct Tick {
  double value;
  std::string label;  // empty for a minor one
};

// Places values between 0 and 1, and has ticks at round ones.
class Axis {
 public:
  enum class Kind { linear, logarithmic, steps, clock };

  // `margin` is the share of the range to add at each end. The labels suit a narrow screen.
  Axis(Kind kind, AxisRange range, double margin, bool is_horizontal);
  // For things that have names and no order: they stand at 0, 1, 2...
  explicit Axis(const std::vector<std::string>& names);

  double share(double value) const;  // below 0 or above 1 outside the range
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double transformed(double value) const;
  void tick_evenly(int intervals);
  void tick_decades(int intervals);
  void tick_clock();
  void tick_multiples(double step, const auto& label_of);

  Kind kind_ = Kind::linear;
  double from_ = 0, to_ = 1;  // transformed
  std::vector<Tick> ticks_;
};

}  // namespace perdure::engine
