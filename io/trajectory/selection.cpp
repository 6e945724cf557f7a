#include "io/trajectory/selection.hpp"

#include "physics/system/array_names.hpp"

namespace perdure {

FrameField Selection::forces(std::string name) const {
  // A system that is only being planned has none yet, and is asked for sizes alone.
  const Snapshot& state = system.snapshot;
  const bool has_run = state.stage >= 0;
  const auto forces = has_run ? state.at(array_names::force).as<const double>() : std::span<const double>();
  return computed(std::move(name), Scalar::f32, {3}, [=](std::size_t i) {
    return Vec3d{forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]}.as<float>();
  });
}

Topology Selection::topology() const {
  Topology topology = system.topology();
  if (group_.everyone) return topology;
  constexpr std::uint32_t outside = UINT32_MAX;
  std::vector<std::uint32_t> places(system.size());
  for (std::uint32_t i = 0, next = 0; i < places.size(); ++i)
    places[i] = group_.contains(system.types[i], i) ? next++ : outside;

  for (std::size_t family = 0; family < topology.size(); ++family) {
    Terms& terms = topology[family];
    Terms kept{.type_names = terms.type_names};
    for (std::size_t term = 0; term < terms.types.size(); ++term) {
      const auto members = std::span(terms.members).subspan(term * (family + 2), family + 2);
      for (std::uint32_t& member : members) member = places[member];
      if (std::ranges::find(members, outside) != members.end()) continue;
      kept.types.push_back(terms.types[term]);
      kept.members.insert(kept.members.end(), members.begin(), members.end());
    }
    terms = std::move(kept);
  }
  return topology;
}

}  // namespace perdure
