// Checks a pair kernel on two particles.

#include <algorithm>
#include <array>

#include "physics/checks/entry_checks.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::checks {
namespace {

bool is_finite(const PairForce& result) {
  return math::is_finite(result.energy) && is_finite(result.force_on_first) &&
         is_finite(result.torque_on_first) && is_finite(result.torque_on_second);
}

class PairChecker {
 public:
  explicit PairChecker(const TestedEntry& tested)
      : tested_(tested),
        probe_(tested.probe),
        dimensions_(tested.system.box.dimensions),
        type_count_(static_cast<std::uint32_t>(tested.system.type_names().size())),
        types_{static_cast<std::uint32_t>(tested.index / type_count_),
               static_cast<std::uint32_t>(tested.index % type_count_)},
        charge_(probe_.charges[0]),
        diameter_(probe_.diameters[0]),
        mass_(probe_.velocities[0].mass),
        cutoff_(tested.force.cut(tested.index).cutoff) {
    probe_.set_types(types_[0], types_[1]);
  }

  std::vector<Result> run() {
    std::vector<Result> results{find_range()};
    // Two particles are far from the densities that a file's tables were made for.
    if (tested_.force.type().pair.serves_all_types) return {symmetry()};
    if (has_noise(tested_.force, tested_.index, probe_)) {
      results.push_back({"", "finite difference", Outcome::skipped, "its noise does not fall as dt grows"});
    } else {
      results.push_back(summarise_slopes(slopes(Move::apart), "force"));
      if (!tested_.force.type().pair.distance_only) add_anisotropic(results);
    }
    results.push_back(symmetry());
    return results;
  }

 private:
  enum class Move { apart, sideways, turn_first, turn_second };

  PairForce at(Vec3 separation) const {
    const std::size_t index = std::size_t{types_[0]} * type_count_ + types_[1];
    return tested_.force.evaluate(index, probe_.pair(separation));
  }

  // Checks for finite values inwards from the cutoff, until the force is larger than any particle would meet.
  // A table may end before that, and so may a kernel that says what that means.
  Result find_range() {
    const double wall = 1e4 * tested_.typical_force;
    inner_ = cutoff_;
    for (int k = points_per_check; k > 0; --k) {
      const double r = cutoff_ * (k - 0.01) / points_per_check;
      const PairForce result = at({static_cast<Real>(r), 0, 0});
      if (!is_finite(result)) {
        const KernelType& type = tested_.force.type();
        const bool is_end = (type.load != nullptr || !type.if_not_finite.empty()) && r < tested_.spacing;
        return finite_result(is_end && k < points_per_check ? "" : fmt::format("r = {:.5g}", r));
      }
      inner_ = r;
      if (wall > 0 && norm(result.force_on_first) > wall) break;
    }
    return finite_result("");
  }

  // Makes the two particles unlike, and returns their separation.
  Vec3 arrange(int point, bool moving) {
    const Noise noise(0, 0, point);
    tested_.force.state().draw(point);
    for (std::uint32_t k = 0; k < 2; ++k) {
      const std::uint32_t draw = 10 * (k + 1);
      probe_.charges[k] = charge_ * (2 * noise.uniform(draw) - 1);
      probe_.diameters[k] = diameter_ * (1 - noise.uniform(draw + 1) / 8);
      probe_.orientations[k] = random_orientation(noise, draw + 2, dimensions_);
      const Real speed = moving ? math::sqrt(static_cast<Real>(tested_.typical_force * cutoff_) / mass_) : 0;
      probe_.velocities[k] = {speed * random_direction(noise, draw + 3, dimensions_),
                              mass_ * (1 - noise.uniform(draw + 4) / 8)};
    }
    const double r = inner_ + (cutoff_ - inner_) * (point + 0.5) / points_per_check;
    return static_cast<Real>(r) * random_direction(noise, 0, dimensions_);
  }

  LineSample moved(Vec3 separation, Vec3 direction, double offset) const {
    const PairForce result = at(separation + static_cast<Real>(offset) * direction);
    return {result.energy, dot(result.force_on_first, direction)};
  }

  LineSample turned(Vec3 separation, int which, Vec3 axis, double angle) {
    const Quaternion before = probe_.orientations[which];
    probe_.orientations[which] = before.rotated(static_cast<Real>(angle) * axis);
    const PairForce result = at(separation);
    probe_.orientations[which] = before;
    return {result.energy, dot(which == 0 ? result.torque_on_first : result.torque_on_second, axis)};
  }

  std::vector<Slope> slopes(Move move) {
    const bool turns = move == Move::turn_first || move == Move::turn_second;
    std::vector<Slope> found;
    for (int point = 0; point < points_per_check; ++point) {
      const Vec3 separation = arrange(point, false);
      const Real r = norm(separation);
      const Vec3 axis = random_axis(Noise(1, 0, point), 0, dimensions_);
      const Vec3 direction = (move == Move::apart ? separation : cross(axis, separation)) / r;
      const auto along = [&](double offset) {
        return turns ? turned(separation, move == Move::turn_first ? 0 : 1, axis, offset)
                     : moved(separation, direction, offset);
      };
      // Sideways, a central force leaves only the rounding of its large radial part.
      const double rounding = move == Move::apart ? 0 : 1e-3 * norm(at(separation).force_on_first);
      const double negligible = (tested_.negligible_force() + rounding) * (turns ? r : 1);
      Slope& slope = found.emplace_back(slope_of({along, turns ? 1. : r, negligible}));
      slope.distance = move == Move::apart ? r : 0;
      slope.place = fmt::format("r = {:.5g}", r);
    }
    return found;
  }

  void add_anisotropic(std::vector<Result>& results) {
    results.push_back(summarise_slopes(slopes(Move::sideways), "force across the pair"));
    results.push_back(summarise_slopes(slopes(Move::turn_first), "torque on the first"));
    if (tested_.force.type().pair.is_reciprocal)
      results.push_back(summarise_slopes(slopes(Move::turn_second), "torque on the second"));
  }

  void swap_particles() {
    std::swap(types_[0], types_[1]);
    probe_.set_types(types_[0], types_[1]);
    tested_.force.state().swap();
    std::swap(probe_.charges[0], probe_.charges[1]);
    std::swap(probe_.diameters[0], probe_.diameters[1]);
    std::swap(probe_.orientations[0], probe_.orientations[1]);
    std::swap(probe_.velocities[0], probe_.velocities[1]);
  }

  Result symmetry() {
    if (!tested_.force.type().pair.is_reciprocal)
      return {"", "symmetry", Outcome::skipped, "it declares that it is not reciprocal"};
    if (!tested_.force.type().pair.central && has_noise(tested_.force, tested_.index, probe_))
      return {"", "symmetry", Outcome::skipped, "its noise has a direction"};
    std::vector<Real> asymmetric;
    bool has_other_bits = false;
    for (int point = 0; point < points_per_check; ++point) {
      const Vec3 separation = arrange(point, true);
      const Real r = norm(separation);
      const PairForce one = at(separation);
      swap_particles();
      const PairForce other = at(-separation);
      swap_particles();
      has_other_bits |=
          is_finite(one) && (one.energy != other.energy || one.force_on_first != -other.force_on_first);
      const double allowed = tested_.negligible_force() + 1e-3 * norm(one.force_on_first);
      const auto differ = [&](Vec3 a, Vec3 b) { return norm(a - b) > allowed * r + 1e-3 * norm(a); };
      if (differ({one.energy}, {other.energy}) || differ(r * one.force_on_first, -r * other.force_on_first) ||
          differ(one.torque_on_first, other.torque_on_second) ||
          differ(one.torque_on_second, other.torque_on_first)) {
        asymmetric.push_back(r);
      }
    }
    if (asymmetric.size() < 2 && has_other_bits && tested_.force.type().pair.is_symmetric) {
      return {"", "symmetry", Outcome::failed,
              "it declares is_symmetric, but swapping the two particles changes the last bits. Likely cause: "
              "c * q1 * q2, where c * (q1 * q2) would round alike"};
    }
    if (asymmetric.size() < 2) return {"", "symmetry", Outcome::passed};
    return {
        "", "symmetry", Outcome::failed,
        fmt::format("swapping the two particles changes the result, as at r = {:.5g}, so the physics depends "
                    "on their ids. Likely cause: `first` where `second` is meant, or the reverse. A pair "
                    "that is meant to be so must declare `is_reciprocal = false`",
                    asymmetric[asymmetric.size() / 2])};
  }

  const TestedEntry& tested_;
  Probe& probe_;
  int dimensions_;
  std::uint32_t type_count_;
  std::array<std::uint32_t, 2> types_;
  Real charge_, diameter_, mass_;
  double cutoff_, inner_ = 0;
};

}  // namespace

bool has_noise(const Force& force, std::size_t index, const Probe& probe) {
  for (int k = 1; k < 8; ++k) {
    Pair pair = probe.pair({force.cut(index).cutoff * static_cast<Real>(k) / 8, 0, 0});
    const Vec3 one = force.evaluate(index, pair).force_on_first;
    pair.noise_key = k;
    // The absolute part lets through what is left of a random force at a very long step.
    if (norm(force.evaluate(index, pair).force_on_first - one) > 1e-3 * norm(one) + 1e-6) return true;
  }
  return false;
}

std::vector<Result> check_pair(const TestedEntry& tested) { return PairChecker(tested).run(); }

}  // namespace perdure::engine::checks
