#include "physics/forces/tabulated/jumps.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace perdure::engine::formula {
namespace {

struct CurvePoint {
  double at;
  Dual<1> u;
};

// The part of the rise from one to the other that their slopes do not explain.
double unexplained_rise(const CurvePoint& a, const CurvePoint& b) {
  return math::abs(b.u.value - a.u.value - (b.at - a.at) * (a.u.slope[0] + b.u.slope[0]) / 2);
}

}  // namespace

bool may_jump(const Program& program) {
  return std::ranges::any_of(std::span(program.instructions, program.count), [](const Instruction& next) {
    return next.op == Op::step || next.op == Op::abs || next.op == Op::atan2 || next.op == Op::floor ||
           next.op == Op::select;
  });
}

std::optional<Jump> find_jump(const std::function<Dual<1>(double)>& function) {
  constexpr int intervals = 1024, halvings = 24;
  constexpr double tolerance = 1e-4;
  // No point may be a round number: exactly where two pieces meet, both their steps are 1.
  constexpr double phase = 0.3819660112501051;
  const auto point = [&](double at) { return CurvePoint{at, function(at)}; };
  std::vector<CurvePoint> points;
  std::vector<double> sizes;
  for (int i = -1; i <= intervals; ++i) {
    points.push_back(point(std::clamp((i + phase) / intervals, 1e-7 * phase, 1 - 1e-7 * phase)));
    const double size = math::abs(points.back().u.value);
    if (size > 0 && math::is_finite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) return std::nullopt;
  std::ranges::sort(sizes);
  const double least_size = sizes[sizes.size() / 10];

  for (std::size_t i = 1; i < points.size(); ++i) {
    CurvePoint a = points[i - 1], b = points[i];
    // Pieces that meet at zero are measured by what they rise to nearby.
    const double nearby = 20 * (b.at - a.at) * math::max(math::abs(a.u.slope[0]), math::abs(b.u.slope[0]));
    const double least =
        tolerance * std::max({least_size, nearby, math::abs(a.u.value), math::abs(b.u.value)});
    double earlier = 0;
    for (int level = 0; unexplained_rise(a, b) > least; ++level) {
      // Around a jump the rise stays as the interval shrinks. It grows at a pole, and falls anywhere else.
      const double rise = unexplained_rise(a, b);
      if (level == halvings - 4) earlier = rise;
      if (level == halvings) {
        if (math::abs(rise - earlier) < 0.01 * rise) return Jump{a.at, rise};
        break;
      }
      const CurvePoint middle = point((a.at + b.at) / 2);
      (unexplained_rise(a, middle) > unexplained_rise(middle, b) ? b : a) = middle;
    }
  }
  return std::nullopt;
}

}  // namespace perdure::engine::formula
