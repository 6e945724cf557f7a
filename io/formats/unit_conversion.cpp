#include "io/formats/unit_conversion.hpp"

#include "io/config/time_units.hpp"

namespace perdure::engine {

void scale_lengths(Configuration& system, double factor) {
  Box& box = system.box;
  box.origin = factor * box.origin;
  for (int axis = 0; axis < box.dimensions; ++axis) box.lengths[axis] *= factor;
  for (double* tilt : {&box.xy, &box.xz, &box.yz}) *tilt *= factor;
  for (Vec3d& position : system.positions) position = factor * position;
  for (Real& diameter : system.diameters) diameter = static_cast<Real>(factor * diameter);
  for (double& length : system.topology[term_kind::constraints].values) length *= factor;
  // The third weight multiplies an area.
  std::vector<double>& weights = system.topology[term_kind::virtual_sites].values;
  for (std::size_t k = 2; k < weights.size(); k += 3) weights[k] /= factor;
}

void leave_md_units(FileContents& frame, const Units& units) {
  if (frame.units != md_units.name) return;
  const auto scale = [](std::vector<Vec3>& vectors, double factor) {
    for (Vec3& vector : vectors) vector = (factor * vector.as<double>()).as<Real>();
  };
  const double length = units.angstrom() / md_units.angstrom();
  scale_lengths(frame.system, length);
  scale(frame.system.velocities, velocity_time_of(units) / velocity_time_of(md_units));
  scale(frame.forces, units.electronvolt() / md_units.electronvolt() / length);
  frame.time /= picoseconds_in(units);
  frame.units = units.name;
  frame.system.force_field.clear();  // it is not converted
}

}  // namespace perdure::engine
