// Checks an external kernel on one particle, at random places in the box.

#include <algorithm>

#include "physics/checks/entry_checks.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::checks {
namespace {

// A force without an energy, such as a steady push, is the same error everywhere. Takes that off and returns
// it. In a uniform field nothing tells a drive from a mistake, so there it counts as one.
double remove_drive(std::vector<Slope>& slopes, double negligible) {
  std::vector<double> errors;
  double lowest = 0x1p1000;
  double highest = -0x1p1000;
  std::size_t agreeing = 0;
  for (const Slope& slope : slopes) {
    agreeing += slope.agreement == Slope::Agreement::agrees ? 1 : 0;
    if (slope.agreement != Slope::Agreement::differs) continue;
    errors.push_back(slope.force - slope.expected);
    lowest = std::min(lowest, slope.expected);
    highest = std::max(highest, slope.expected);
  }
  if (errors.size() <= agreeing) return 0;
  std::ranges::sort(errors);
  const double drive = errors[errors.size() / 2];
  const bool is_uniform_field = highest != 0 && highest - lowest < math::abs(highest) / 50;
  const auto explains = [&](const Slope& slope) {
    return slope.agreement == Slope::Agreement::differs &&
           math::abs(slope.force - slope.expected - drive) <=
               (math::abs(drive) + math::abs(slope.expected)) / 50 + negligible;
  };
  if (is_uniform_field ||
      static_cast<std::size_t>(std::ranges::count_if(slopes, explains)) * 10 < errors.size() * 9)
    return 0;
  for (Slope& slope : slopes) {
    if (explains(slope)) slope.agreement = Slope::Agreement::agrees;
  }
  return drive;
}

class ExternalChecker {
 public:
  ExternalChecker(const TestedEntry& tested, const FieldEntries& entries)
      : tested_(tested), probe_(tested.probe), box_(tested.system.box), entries_(entries) {
    probe_.set_types(entries.types[tested.index], 0);
  }

  std::vector<Result> run() {
    std::vector<Result> results{finite_values()};
    for (const std::int64_t step : {0, 1237}) {
      probe_.step.number = step;
      probe_.step.time = static_cast<double>(step) * probe_.step.dt;
      probe_.orientations[0] = random_orientation(Noise(0, step, 0), 0, box_.dimensions);
      for (int axis = 0; axis < box_.dimensions; ++axis) results.push_back(force_along(axis));
    }
    results.push_back(torque());
    return results;
  }

 private:
  ExternalTerm at(Vec3d shares) const {
    probe_.place(shares);
    return tested_.force.type().external.evaluate(tested_.force.kernel(tested_.index), probe_.first(),
                                                  probe_.step);
  }

  std::string place(Vec3d shares) const {
    const Vec3d position = box_.origin + box_.to_cartesian(shares);
    return fmt::format("({:.5g}, {:.5g}, {:.5g}), time {:.5g}", position.x, position.y,
                       box_.dimensions == 2 ? 0 : position.z, probe_.step.time);
  }

  // Far enough from the faces that no stretch leaves the box.
  static Vec3d random_shares(int point) {
    const Noise noise(0, 0, point);
    return Vec3d{0.02, 0.02, 0.02} +
           0.96 * Vec3d{noise.uniform_double(0), noise.uniform_double(1), noise.uniform_double(2)};
  }

  // Only where the particles are, since a wall may shut off part of the box.
  Result finite_values() const {
    const SystemView& system = tested_.system;
    for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
      if (entries_.entry_of(system, id_index) != tested_.index) continue;
      const Vec3d shares = product(0x1p-53 * Vec3d{static_cast<double>(system.fractions[id_index].x >> 11),
                                                   static_cast<double>(system.fractions[id_index].y >> 11),
                                                   static_cast<double>(system.fractions[id_index].z >> 11)},
                                   FixedPoint::periods_in_edges(box_));
      const ExternalTerm term = at(shares);
      if (!math::is_finite(term.energy) || !is_finite(term.force) || !is_finite(term.torque))
        return finite_result(place(shares));
    }
    return finite_result("");
  }

  Result force_along(int axis) const {
    Vec3d unit;
    unit[axis] = 1;
    const Vec3d shares_per_length = box_.to_fractions(unit);
    const double length = std::min(tested_.spacing, 0.5 / norm(shares_per_length));
    std::vector<Slope> slopes;
    for (int point = 0; point < points_per_check; ++point) {
      const Vec3d shares = random_shares(point);
      if (!math::is_finite(at(shares).energy)) continue;
      const auto along = [&](double offset) {
        const ExternalTerm term = at(shares + offset * shares_per_length);
        return LineSample{term.energy, term.force[axis]};
      };
      slopes.emplace_back(slope_of({along, length, tested_.negligible_force()})).place = place(shares);
    }
    const char name = "xyz"[axis];
    const double drive = remove_drive(slopes, tested_.negligible_force());
    Result result = summarise_slopes(slopes, fmt::format("force along {}", name));
    if (drive != 0 && result.outcome == Outcome::passed)
      result.detail =
          fmt::format("but for a uniform force of {:.3g} along {}, which has no energy", drive, name);
    return result;
  }

  Result torque() const {
    std::vector<Slope> slopes;
    for (int point = 0; point < points_per_check; ++point) {
      const Noise noise(1, 0, point);
      const Vec3d shares = random_shares(point);
      if (!math::is_finite(at(shares).energy)) continue;
      const Quaternion orientation = random_orientation(noise, 0, box_.dimensions);
      const Vec3 axis = random_axis(noise, 1, box_.dimensions);
      const auto along = [&](double angle) {
        probe_.orientations[0] = orientation.rotated(static_cast<Real>(angle) * axis);
        const ExternalTerm term = at(shares);
        return LineSample{term.energy, dot(term.torque, axis)};
      };
      slopes.emplace_back(slope_of({along, 1, tested_.negligible_force() * tested_.spacing})).place =
          place(shares);
    }
    return summarise_slopes(slopes, "torque");
  }

  const TestedEntry& tested_;
  Probe& probe_;
  const Box& box_;
  const FieldEntries& entries_;
};

}  // namespace

std::vector<Result> check_external(const TestedEntry& tested, const FieldEntries& entries) {
  return ExternalChecker(tested, entries).run();
}

}  // namespace perdure::engine::checks
