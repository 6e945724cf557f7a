#pragma once

#include <optional>

#include "physics/constraints/cluster_job.hpp"
#include "physics/domains/owned_items.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// A system's constraints, on the host and on the device. They have no state of their own.
class Constraints {
 public:
  Constraints(StateRegistry& registry, const SystemView& system);
  Constraints(const Constraints&) = delete;
  Constraints& operator=(const Constraints&) = delete;
  ~Constraints() = default;

  // For a domain: while planning, and whenever it has other particles.
  void plan_owned(StateRegistry& registry, std::size_t particles, SlotRoom room);
  void find_owned(Device& device, const ParticleArrays& particles);

  const Clusters& clusters() const { return clusters_; }
  const ClusterArrays& arrays() const { return arrays_; }
  // Those that hold a particle which the group moves.
  std::size_t count_in(const Group& group, const SystemView& system) const;
  // Null unless that particle is the first of a cluster.
  const ClusterPlace* cluster_led_by(std::uint32_t id_index) const;

 private:
  Clusters clusters_;
  std::vector<std::uint64_t> first_entries_;
  ClusterArrays arrays_;
  std::optional<OwnedItems> owned_;
};

}  // namespace perdure::engine
