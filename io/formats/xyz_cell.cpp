#include "io/formats/xyz_cell.hpp"

#include <algorithm>

namespace perdure::engine {
namespace {

using Edges = std::array<Vec3d, 3>;

// A direction for a missing edge, at right angles to those that are there.
Vec3d free_direction(const Edges& edges, int axis) {
  const Vec3d next = edges[(axis + 1) % 3];
  const Vec3d last = edges[(axis + 2) % 3];
  if (norm(next) > 0 && norm(last) > 0) return cross(next, last);
  const Vec3d known = next + last;
  Vec3d direction;
  direction[axis] = 1;
  if (norm(known) == 0) return direction;
  direction -= (known[axis] / dot(known, known)) * known;
  if (norm(direction) > 1e-6) return direction;
  direction = {};
  direction[(axis + 1) % 3] = 1;
  return direction;
}

}  // namespace

void set_xyz_box(FileContents& contents, const XyzHeader& header, const XyzOptions& options,
                 const std::string& place) {
  const Cell given = options.box && options.ignores_lattice ? Cell() : header.cell.value_or(Cell());
  Edges edges{given.a, given.b, given.c};
  const int axes = options.is_flat || header.dimensions == 2 ? 2 : 3;
  if (axes == 2 && norm(edges[2]) == 0) edges[2].z = 1;
  const auto is_fixed = [&, in_file = edges](int axis) {
    return norm(in_file[axis]) > 0 && header.periodic[axis] != 0;
  };

  if (!options.box && !Cell{edges[0], edges[1], edges[2], {}}.has_volume()) {
    fail(Exit::bad_input,
         "{}: the frame has no Lattice that encloses a volume; give box = [lx, ly, lz] in [system]{}", place,
         is_fixed(0) || is_fixed(1) || is_fixed(2) ? ", with the Lattice's own lengths for its periodic edges"
                                                   : "");
  }
  for (int axis = 0; options.box && axis < axes; ++axis) {
    if (is_fixed(axis)) continue;
    const Vec3d direction = norm(edges[axis]) > 0 ? edges[axis] : free_direction(edges, axis);
    edges[axis] = options.box->lengths[axis] * (direction / norm(direction));
  }
  set_cell(contents, {edges[0], edges[1], edges[2], given.origin}, place);

  Box& box = contents.system.box;
  for (int axis = 0; options.box && axis < axes; ++axis) {
    const double asked = options.box->lengths[axis];
    const auto is_asked = [&](double length) { return math::abs(length - asked) <= 1e-3 * asked; };
    if (!is_fixed(axis)) {
      centre_box(contents.system, axis);
    } else if (!is_asked(box.lengths[axis]) && !is_asked(norm(edges[axis]))) {
      fail(
          Exit::bad_input,
          "{}: the frame has a Lattice, whose periodic edge along {} is {:g} long, but system.box says {:g}; "
          "box can only set the edges that are missing or not periodic",
          place, "xyz"[axis], box.lengths[axis], asked);
    }
  }
  box.periodic = header.periodic;
  box.dimensions = header.dimensions.value_or(3);
  contents.states_dimensions = header.dimensions.has_value();
  contents.states_origin = header.has_origin;
}

}  // namespace perdure::engine
