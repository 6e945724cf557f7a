#include "physics/mesh/mesh_choice.hpp"

#include <cmath>
#include <utility>

#include "physics/mesh/accuracy.hpp"
#include "physics/mesh/mesh_job.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::mesh {
namespace {

constexpr double mesh_points_max = 0x1p30;
constexpr int order_with_a_grid = 5;
constexpr double cost_of_a_point = 40;  // in points that a particle touches

int slab_axis_of(const Setting& force, const Box& box) {
  const Setting kind = force.at("kind");
  if (box.dimensions != 3)
    kind.refuse("an Ewald sum needs three dimensions; a layer in a box that is not periodic along z will do");
  if (box.periodic.x + box.periodic.y + box.periodic.z < 2)
    kind.refuse(
        "an Ewald sum needs a box that is periodic on at least two axes; use \"coulomb\" with a cutoff that "
        "spans the box");
  const Vec3d tilts{math::abs(box.xy) + math::abs(box.xz), math::abs(box.xy) + math::abs(box.yz),
                    math::abs(box.xz) + math::abs(box.yz)};
  for (int axis = 0; axis < 3; ++axis) {
    if (box.periodic[axis] != 0) continue;
    if (tilts[axis] != 0)
      kind.refuse(fmt::format("the {} axis is not periodic, so it must be at right angles to the other two",
                              "xyz"[axis]));
    return axis;
  }
  return -1;
}

GridSize read_grid(const Setting& grid) {
  if (grid.list().size() != 3) grid.refuse("must hold three numbers of points");
  GridSize size;
  for (int axis = 0; axis < 3; ++axis) {
    const Setting& points = grid.list()[axis];
    size[axis] = static_cast<std::uint32_t>(points.integer_in(order_min, points_max));
    if (radices_of(size[axis]) == 0)
      points.refuse(fmt::format("may have no prime factor over {}", prime_max));
  }
  return size;
}

bool is_quick(std::uint32_t points) {
  for (const std::uint32_t prime : {2, 3, 5, 7}) {
    while (points % prime == 0) points /= prime;
  }
  return points == 1;
}

Vec3d edges_of(const Box& box) {
  return {box.lengths.x, norm(box.to_cartesian({0, 1, 0})), norm(box.to_cartesian({0, 0, 1}))};
}

ChargeStatistics statistics_of(const SystemView& system) {
  double count = 0, squares = 0, fourths = 0;
  for (const double charge : system.charges)
    count += charge != 0 ? 1 : 0, squares += charge * charge, fourths += math::powi(charge, 4);
  if (count == 0) return {math::cbrt(system.box.volume())};
  return {math::cbrt(system.box.volume() / count), count * fourths / (squares * squares)};
}

}  // namespace

std::uint64_t radices_of(std::uint32_t points) {
  std::uint64_t radices = 0;
  int stages = 0;
  const auto take = [&](std::uint32_t radix) {
    for (; points % radix == 0; points /= radix) radices |= std::uint64_t{radix} << 8 * stages++;
  };
  take(4);
  for (std::uint32_t radix = 2; radix <= prime_max; ++radix) take(radix);
  return points == 1 ? radices : 0;
}

Keys::Keys(const Setting& force, const Box& box, DefaultKeys& defaults)
    : force(force),
      accuracy(defaults.real_or(force, "accuracy", 1e-4)),
      dielectric(defaults.real_or(force, "dielectric", 1)),
      slab_axis(slab_axis_of(force, box)) {
  if (!(accuracy >= 1e-8 && accuracy <= 0.1)) force.at("accuracy").refuse("must be from 1e-8 to 0.1");
  if (const auto given = force.find("dielectric")) given->positive();
  if (const auto given = force.find("grid")) grid = read_grid(*given);
  if (const auto given = force.find("grid_lengths")) {
    if (!grid) given->refuse("has no effect without `grid`");
    const auto& lengths = given->list();
    if (lengths.size() != 3) given->refuse("must hold three lengths");
    grid_lengths = Vec3d{lengths[0].positive(), lengths[1].positive(), lengths[2].positive()};
  }
  if (grid) defaults.integer_or(force, "order", order_with_a_grid);
  const auto factor = force.find("slab_factor");
  if (factor && slab_axis < 0) factor->refuse("the box is periodic on every axis, so there is no slab");
  if (force.find("accuracy") && grid && force.find("alpha") && (slab_axis < 0 || factor))
    force.at("accuracy").refuse("has no effect beside `alpha` and `grid`; give one or the others");
}

Choice Keys::choose(const SystemView& system, double cutoff) const {
  const ChargeStatistics charges = statistics_of(system);
  const double share = accuracy / math::sqrt(2.);  // of real space, and of the mesh
  Choice choice{.alpha = alpha_for(share, cutoff, charges),
                .first_lengths = system.box.lengths,
                .first_tilts = {system.box.xy, system.box.xz, system.box.yz}};
  if (const auto given = force.find("alpha")) {
    choice.alpha = given->positive();
    if (choice.alpha * cutoff < 1 || choice.alpha * cutoff > 20)
      given->refuse(fmt::format("times the cutoff it is {:g}, and must be from 1 to 20; about 3 is usual",
                                choice.alpha * cutoff));
  }
  choice.alpha = static_cast<Real>(choice.alpha);  // so that all parts of the sum have the same

  const double slab_factor = slab_factor_for(cutoff, system.box);
  const auto given = force.find("order");
  const auto only = static_cast<int>(given  ? given->integer_in(order_min, order_max)
                                     : grid ? order_with_a_grid
                                            : 0);
  choice.order = only;
  double least_cost = INFINITY;
  for (int order = order_min; order <= order_max && !grid; ++order) {
    if (only != 0 && order != only) continue;
    const double spacing = mesh_spacing_for(share, choice.alpha, order, charges);
    const double cost =
        order * order * order + cost_of_a_point * slab_factor * math::powi(charges.spacing / spacing, 3);
    if (cost < least_cost) least_cost = cost, choice.order = order, choice.spacing = spacing;
  }
  return choice;
}

// The images across the gap act through waves as long as the slab is wide.
double Keys::slab_factor_for(double cutoff, const Box& box) const {
  if (slab_axis < 0) return 1;
  Vec3d edges = edges_of(box);
  const double thickness = std::exchange(edges[slab_axis], 0);
  if (const auto given = force.find("slab_factor")) {
    if (given->real() >= 1 + cutoff / thickness) return given->real();
    given->refuse(
        fmt::format("must be at least {:g} for a slab {:g} thick, so that the gap is as wide as the cutoff",
                    1 + cutoff / thickness, thickness));
  }
  const double widest = math::max(math::max(edges.x, edges.y), edges.z);
  return 1 + math::max(1.25 * cutoff, -math::log(accuracy) * widest / (2 * math::pi)) / thickness;
}

GridSize Keys::grid_for(const Choice& choice, const Box& box, double slab_factor) const {
  GridSize size = grid.value_or(GridSize{});
  for (int axis = 0; axis < 3; ++axis) {
    const double padding = axis == slab_axis ? slab_factor : 1;
    const double stretch = grid_lengths ? box.lengths[axis] * padding / (*grid_lengths)[axis] : 1;
    if (grid && size[axis] < choice.order)
      force.at("grid").refuse("needs at least `order` points on each axis");
    if (grid && stretch <= stretch_max) continue;
    const double needed = grid ? stretch * size[axis] : edges_of(box)[axis] * padding / choice.spacing;
    if (!(needed <= points_max)) {
      force.refuse(
          fmt::format("the mesh would need {:.0f} points along {}, and can have {}; use a longer cutoff, or "
                      "a coarser accuracy",
                      needed, "xyz"[axis], points_max));
    }
    size[axis] = static_cast<std::uint32_t>(math::max(std::ceil(needed), choice.order));
    while (!is_quick(size[axis])) ++size[axis];
  }
  if (static_cast<double>(size.x + order_max) * size.y * size.z > mesh_points_max) {
    force.refuse(
        fmt::format("a mesh of {} x {} x {} has over 2^30 points; use a longer cutoff, or a coarser accuracy",
                    size.x, size.y, size.z));
  }
  return size;
}

}  // namespace perdure::engine::mesh
