// Checks a bond, angle or dihedral kernel over the range of its coordinate.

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
Interval bond_lengths(const TestedEntry& tested) {
  const Terms& bonds = tested.topology[0];
  const std::uint32_t type = tested.type_among(bonds.type_names);
  Geometry geometry{tested.system.box};
  geometry.update();
  const auto site = [&](std::size_t member) {
    return position_type_of(tested.system.fractions[bonds.members[member]], 0);
  };
  Interval lengths{0x1p100, 0};
  for (std::size_t bond = 0; bond < bonds.types.size(); ++bond) {
    if (bonds.types[bond] != type) continue;
    const double length = norm(geometry.to_length.separation(site(2 * bond), site(2 * bond + 1)));
    lengths = {std::min(lengths.low, length), std::max(lengths.high, length)};
  }
  return lengths.high > 0 ? lengths : Interval{tested.spacing, tested.spacing};
}

}  // namespace

std::vector<Result> check_term(const TestedEntry& tested) {
  const KernelType& type = tested.force.type();
  const bool is_bond = type.family == Family::bond;
  const auto at = [&](double coordinate) {
    const AngleTerm term =
        type.term.evaluate(tested.force.kernel(tested.index), static_cast<Real>(coordinate));
    return LineSample{term.energy, term.torque};
  };
  const auto place = [&](double x) { return fmt::format("{} = {:.5g}", is_bond ? "r" : "theta", x); };

  // A bond may have a longest length, as FENE has, so it need be finite only where the system's bonds are.
  const Interval needed =
      is_bond ? bond_lengths(tested) : Interval{type.family == Family::angle ? 0 : -math::pi, math::pi};
  std::string not_finite;
  int finite = 0;
  for (int point = 0; point <= points_per_check; ++point) {
    const double x = needed.at(static_cast<double>(point) / points_per_check);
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
    if (!math::is_finite(at(x).energy + at(x).force)) continue;
    const auto along = [&](double offset) { return at(x + offset); };
    Slope& slope = slopes.emplace_back(
        slope_of({along, is_bond ? x : 1, tested.negligible_force() * (is_bond ? 1 : tested.spacing)}));
    slope.distance = is_bond ? x : 0;
    slope.place = place(x);
  }
  return {finite_result(not_finite), summarise_slopes(slopes, is_bond ? "force" : "torque")};
}

}  // namespace perdure::engine::checks
