#include "physics/forces/tabulated/field_scan.hpp"

#include <algorithm>

#include "physics/forces/tabulated/jumps.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::formula {
namespace {

constexpr int line_points = 128;
constexpr double just_inside = 1e-9;

double line_share(int point) { return (point + 0.4142135623730951) / line_points; }

}  // namespace

FieldScan::FieldScan(const Program& program, const Box& box, double time, std::span<const Vec3d> particles)
    : program_(program), box_(box), time_(time) {
  constexpr std::size_t particle_lines = 16;
  const Vec3d middle = box.dimensions == 3 ? Vec3d{0.5001, 0.5002, 0.5003}
                                           : Vec3d{0.5001, 0.5002, box.to_fractions(-box.origin).z};
  Vec3d bottom = middle;
  const auto visit = [&](Vec3d place) {
    const double energy = along(place, 0, place.x).value;
    if (energy < lowest_) {
      lowest_ = energy;
      bottom = place;
    }
    return energy;
  };
  for (std::size_t i = 0; i < particles.size(); ++i) {
    highest_at_particle_ = std::max(highest_at_particle_, visit(particles[i]));
    if (i % (particles.size() / particle_lines + 1) == 0) line_origins_.push_back(particles[i]);
  }
  for (int pass = 0; pass < 2 * box.dimensions; ++pass) {
    Vec3d place = bottom;
    for (int point = 0; point < line_points; ++point) {
      place[pass % box.dimensions] = line_share(point);
      visit(place);
    }
  }
  line_origins_.insert(line_origins_.end(), {middle, bottom});
}

Dual<1> FieldScan::along(Vec3d place, int axis, double share) const {
  place[axis] = share;
  Vec3d edge{};
  edge[axis] = 1;
  const Vec3d at = box_.origin + box_.to_cartesian(place);
  const double variables[] = {at.x, at.y, at.z, time_};
  const Dual<3> u = program_.run<3>(variables, &box_);
  return {u.value, {dot(Vec3d{u.slope[0], u.slope[1], u.slope[2]}, box_.to_cartesian(edge))}};
}

std::optional<std::string> FieldScan::jump() const {
  if (!may_jump(program_)) return std::nullopt;
  for (const Vec3d& origin : line_origins_) {
    for (int axis = 0; axis < box_.dimensions; ++axis) {
      const auto found = find_jump([&](double share) { return along(origin, axis, share); });
      if (!found) continue;
      Vec3d place = origin;
      place[axis] = found->at;
      const Vec3d at = box_.origin + box_.to_cartesian(place);
      return fmt::format("by {:.3g} at ({:.6g}, {:.6g}, {:.6g})", found->height, at.x, at.y, at.z);
    }
  }
  return std::nullopt;
}

std::optional<std::string> FieldScan::fault_at_faces(int axis, const Conditions& conditions) const {
  constexpr double climb_in_kt = 10, tolerance = 0.01;
  constexpr int depths = 32;
  const double ceiling =
      (conditions.is_thermalised ? lowest_ : highest_at_particle_) + climb_in_kt * conditions.thermal_energy;

  // The faces may differ by a little of what the particles meet elsewhere, as with a rounded wavelength.
  double range = 0, steepest = 0;
  for (const Vec3d& origin : line_origins_) {
    for (int point = 0; point < line_points; ++point) {
      const Dual<1> u = along(origin, axis, line_share(point));
      if (!(u.value <= ceiling)) continue;
      range = std::max(range, u.value - lowest_);
      steepest = std::max(steepest, math::abs(u.slope[0]));
    }
  }

  const double cutoff_share = conditions.cutoff / box_.widths()[axis];
  for (const Vec3d& origin : line_origins_) {
    const Dual<1> low = along(origin, axis, just_inside), high = along(origin, axis, 1 - just_inside);
    const double rounding = 1e-6 * (math::abs(low.value) + math::abs(high.value));
    const bool repeats = math::abs(high.value - low.value) <= tolerance * range + rounding &&
                         math::abs(high.slope[0] - low.slope[0]) <= tolerance * steepest + 100 * rounding;
    if (repeats) continue;
    if (low.value <= ceiling || high.value <= ceiling) return "particles can reach them and pass through";
    // How near they come to a face, in steps of the cutoff over `depths`.
    const auto nearest = [&](double face, double inwards) {
      int depth = 1;
      while (depth < depths &&
             !(along(origin, axis, face + inwards * cutoff_share * depth / depths).value <= ceiling))
        ++depth;
      return depth;
    };
    if (nearest(0, 1) + nearest(1, -1) < depths) return "particles would feel each other through them";
  }
  return std::nullopt;
}

}  // namespace perdure::engine::formula
