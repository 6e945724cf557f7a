#include "io/output/trajectory/frame_particles.hpp"

#include "physics/system/array_names.hpp"
#include "physics/system/renumbered_terms.hpp"

namespace perdure::engine {

FrameArray FrameParticles::forces(std::string name) const {
  // A system that is only being planned has none yet, and is asked for sizes alone.
  const Snapshot& state = system.snapshot;
  const bool has_run = state.stage >= 0;
  const auto forces = has_run ? state.at(array_names::force).as<const double>() : std::span<const double>();
  return computed(std::move(name), Scalar::f32, {3}, [=](std::size_t i) {
    return Vec3d{forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]}.as<float>();
  });
}

Topology FrameParticles::topology() const {
  Topology topology = system.topology();
  if (group_.everyone) return topology;
  std::vector<std::uint32_t> places(system.size());
  for (std::uint32_t i = 0, next = 0; i < places.size(); ++i)
    places[i] = group_.contains(system.types[i], i) ? next++ : left_out_place;
  return renumbered_terms(std::move(topology), places);
}

}  // namespace perdure::engine
