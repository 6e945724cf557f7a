// Builds crystals.

#include "physics/builders/builders.hpp"

namespace perdure::engine {
namespace {

std::vector<Vec3d> face_centred(std::initializer_list<double> shifts) {
  std::vector<Vec3d> basis;
  for (const double s : shifts) {
    basis.insert(basis.end(),
                 {{s, s, s}, {s + 0.5, s + 0.5, s}, {s + 0.5, s, s + 0.5}, {s, s + 0.5, s + 0.5}});
  }
  return basis;
}

// Leaves equal gaps at both ends of each non-periodic axis.
Vec3d centring(const Crystal& crystal) {
  Vec3d shift;
  for (int axis = 0; axis < crystal.lattice->dimensions; ++axis) {
    double last = 0;
    for (const Vec3d site : crystal.lattice->basis) last = math::max(last, site[axis]);
    if (crystal.periodic[axis] == 0) shift[axis] = (1 - last) / 2;
  }
  return shift;
}

}  // namespace

std::span<const Lattice> lattices() {
  const double root3 = math::sqrt(3.0);
  static const std::vector<Lattice> all{
      {"sc", 3, {1, 1, 1}, {{0, 0, 0}}},
      {"bcc", 3, {1, 1, 1}, {{0, 0, 0}, {0.5, 0.5, 0.5}}},
      {"fcc", 3, {1, 1, 1}, face_centred({0})},
      {"hcp",
       3,
       {1, root3, math::sqrt(8.0 / 3)},
       {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 5.0 / 6, 0.5}, {0, 1.0 / 3, 0.5}}},
      {"diamond", 3, {1, 1, 1}, face_centred({0, 0.25})},
      {"square", 2, {1, 1, 1}, {{0, 0, 0}}},
      {"hex", 2, {1, root3, 1}, {{0, 0, 0}, {0.5, 0.5, 0}}},
  };
  return all;
}

double Lattice::constant_at(double number_density) const {
  const double power = static_cast<double>(basis.size()) / (number_density * cell.x * cell.y * cell.z);
  return dimensions == 2 ? math::sqrt(power) : math::cbrt(power);
}

Box Crystal::box() const {
  Box result{.lengths = product(constant * lattice->cell, cells.as<double>()),
             .periodic = periodic,
             .dimensions = lattice->dimensions};
  if (result.dimensions == 2) result.lengths.z = 1;
  return result;
}

double Crystal::count() const {
  return static_cast<double>(lattice->basis.size()) * cells.x * cells.y * cells.z;
}

Configuration build(const Crystal& crystal) {
  check_count(crystal.count());
  Configuration system = numbered_particles(crystal.box(), static_cast<std::size_t>(crystal.count()));
  const Vec3d edges = crystal.constant * crystal.lattice->cell;
  const Vec3d shift = centring(crystal);
  for (int z = 0; z < crystal.cells.z; ++z) {
    for (int y = 0; y < crystal.cells.y; ++y) {
      for (int x = 0; x < crystal.cells.x; ++x) {
        const Vec3d corner = Vector3<int>{x, y, z}.as<double>() + shift;
        for (const Vec3d site : crystal.lattice->basis)
          system.positions.push_back(product(edges, corner + site));
      }
    }
  }
  return system;
}

}  // namespace perdure::engine
