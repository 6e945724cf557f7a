#pragma once

#include <span>
#include <string>
#include <vector>

#include "physics/system/configuration.hpp"
#include "runtime/state/snapshot.hpp"

// Converts between a Configuration and a Snapshot, and reads the particles of the latter.
namespace perdure::engine {

// Wraps the positions and rounds them to fixed point. Refuses a particle outside a non-periodic axis.
Snapshot snapshot_of(const Configuration& configuration);

// Without the integrators' state.
Configuration configuration_of(const Snapshot& snapshot);

// What a run's noise is drawn from: the config's seed, and the system's salt if it has one.
std::uint64_t noise_seed(std::uint64_t seed, const Snapshot& snapshot);

// The particles of a snapshot, in place. Making one allocates nothing.
struct SystemView {
  explicit SystemView(const Snapshot& snapshot);

  std::size_t size() const { return ids.size(); }
  Vec3d position(std::size_t i) const;  // inside the box
  std::vector<std::string> type_names() const;
  Topology topology() const;
  bool has_terms(std::size_t kind) const;
  std::string_view force_field() const;

  const Snapshot& snapshot;
  Box box;
  std::span<const std::int64_t> ids;
  std::span<const std::uint32_t> types;
  std::span<const Real> masses;
  std::span<const Vector3<std::uint64_t>> fractions;  // see FixedPoint
  std::span<const Vector3<std::int32_t>> images;
  std::span<const Vec3> velocities;
  // Empty where the system has none.
  std::span<const Real> charges, diameters;
  std::span<const Quaternion> orientations;
  std::span<const std::int64_t> molecules;
  std::span<const AtomLabel> labels;
};

}  // namespace perdure::engine
