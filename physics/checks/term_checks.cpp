// Checks a bonded kernel over the range of its coordinates.

#include <algorithm>

#include "physics/checks/entry_checks.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::checks {
namespace {

struct Interval {
  double low, high;

  double at(double share) const { return low + share * (high - low); }
};

// The range of the starting lengths of the entry's bonds; the mean spacing if there are none.
Interval bond_lengths(const TestedEntry& tested, const Terms& bonds) {
  Geometry geometry{tested.system.box};
  geometry.update();
  const auto site = [&](std::size_t member) {
    return position_type_of(tested.system.fractions[bonds.members[member]], 0);
  };
  Interval lengths{0x1p100, 0};
  for (std::size_t bond = 0; bond < bonds.types.size(); ++bond) {
    if (bonds.types[bond] != tested.index) continue;
    const double length = norm(geometry.to_length.separation(site(2 * bond), site(2 * bond + 1)));
    lengths = {std::min(lengths.low, length), std::max(lengths.high, length)};
  }
  return lengths.high > 0 ? lengths : Interval{tested.spacing, tested.spacing};
}

// Along the coordinate of a term with only one, or else along one of a crossterm's two.
enum class Along { first, second };

// Where a crossterm's other angle is held at each point. The golden ratio spreads the points over the plane.
Real other_angle(int point) {
  const double turns = 0.6180339887498949 * point;
  return static_cast<Real>(2 * math::pi * (turns - math::rint(turns)));
}

std::vector<Result> check_along(const TestedEntry& tested, const Terms& terms, Along direction) {
  const KernelType& type = tested.force.type();
  const bool is_bond = type.family == Family::bond, is_cross = type.family == Family::crossterm;
  const bool is_first = direction == Along::first;
  Real other = 0;
  const auto at = [&](double coordinate) {
    const auto x = static_cast<Real>(coordinate);
    const CrossTerm term =
        type.term.evaluate(tested.force.kernel(tested.index), is_first ? x : other, is_first ? other : x);
    return LineSample{term.energy, is_first ? term.torque_phi : term.torque_psi};
  };
  const auto place = [&](double x) {
    if (is_cross)
      return fmt::format("phi = {:.5g}, psi = {:.5g}", is_first ? x : other, is_first ? other : x);
    return fmt::format("{} = {:.5g}", is_bond ? "r" : "theta", x);
  };

  // A bond may have a longest length, as FENE has, so it need be finite only where the system's bonds are.
  const Interval needed = is_bond ? bond_lengths(tested, terms)
                                  : Interval{type.family == Family::angle ? 0 : -math::pi, math::pi};
  std::string not_finite;
  int finite = 0;
  for (int point = 0; point <= points_per_check; ++point) {
    const double x = needed.at(static_cast<double>(point) / points_per_check);
    other = other_angle(point);
    if (math::is_finite(at(x).energy + at(x).force)) {
      ++finite;
    } else {
      not_finite = place(x);
    }
  }
  if (!is_bond && type.load != nullptr && finite > 0) not_finite.clear();  // a table may cover only a part

  const Interval probed =
      is_bond ? Interval{needed.low / 2, 1.5 * needed.high} : Interval{needed.low + 0.04, needed.high - 0.04};
  std::vector<Slope> slopes;
  for (int point = 0; point < points_per_check; ++point) {
    const double x = probed.at((point + 0.5) / points_per_check);
    other = other_angle(point);
    if (!math::is_finite(at(x).energy + at(x).force)) continue;
    const auto along = [&](double offset) { return at(x + offset); };
    Slope& slope = slopes.emplace_back(
        slope_of({along, is_bond ? x : 1, tested.negligible_force() * (is_bond ? 1 : tested.spacing)}));
    slope.distance = is_bond ? x : 0;
    slope.place = place(x);
  }
  const char* what = is_bond ? "force" : !is_cross ? "torque" : is_first ? "torque_phi" : "torque_psi";
  return {finite_result(not_finite), summarise_slopes(slopes, what)};
}

}  // namespace

std::vector<Result> check_term(const TestedEntry& tested, const Terms& terms) {
  std::vector<Result> results = check_along(tested, terms, Along::first);
  if (tested.force.type().family != Family::crossterm) return results;
  for (const Result& result : check_along(tested, terms, Along::second)) results.push_back(result);
  return results;
}

}  // namespace perdure::engine::checks
