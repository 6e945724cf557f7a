#include "physics/forces/probe.hpp"

namespace perdure::engine {
namespace {

Real largest(std::span<const Real> values, Real if_none) {
  Real size = values.empty() ? if_none : 0;
  for (const Real value : values) size = math::max(size, math::abs(value));
  return size;
}

}  // namespace

Probe::Probe(const SystemView& system, const Units& units)
    : arrays_{2,          2,     2,       &geometry_, positions_, fine_,
              velocities, tags_, nullptr, charges,    diameters,  orientations} {
  step = {.dt = 1, .dimensions = system.box.dimensions, .boltzmann = static_cast<Real>(units.boltzmann)};
  velocities[0].mass = velocities[1].mass =
      static_cast<Real>(largest(system.masses, 1) * units.mv2_to_energy);
  charges[0] = charges[1] = largest(system.charges, 0);
  diameters[0] = diameters[1] = largest(system.diameters, 1);
  set_box(system.box);
}

void Probe::set_box(const Box& box) {
  geometry_.box = box;
  geometry_.update();
}

void Probe::set_types(std::uint32_t first, std::uint32_t second) {
  positions_[0].type = first;
  positions_[1].type = second;
}

void Probe::place(Vec3d shares) {
  const Vec3d periods = FixedPoint::periods_in_edges(geometry_.box);
  FixedPoint::Fractions fractions;
  for (int axis = 0; axis < geometry_.box.dimensions; ++axis)
    fractions[axis] = static_cast<std::uint64_t>(0x1p64 * shares[axis] / periods[axis]);
  positions_[0] = position_type_of(fractions, positions_[0].type);
  fine_[0] = FineBits::of(fractions);
}

}  // namespace perdure::engine
