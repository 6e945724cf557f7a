#pragma once

#include <vector>

#include "physics/domains/domain_load.hpp"
#include "physics/domains/load_shares.hpp"
#include "physics/domains/partition.hpp"
#include "physics/domains/row_exchange.hpp"
#include "physics/particles/particle_store.hpp"

namespace perdure::engine {

// Gives each particle to the domain in which it lies, and moves the boundaries when the shares grow uneven.
// Particles that constraints or virtual sites join stay together, where the first of them lies.
class Migration {
 public:
  Migration(Communicator& ranks, const SystemView& system);

  void plan(StateRegistry& registry);
  // The particles of this domain, by id_index.
  std::vector<std::uint32_t> owned_in(const SystemView& system) const;
  void start(Device& device);

  // Drops the ghosts and the forces. False, on every rank, if a domain lacks the room.
  bool run(ParticleStore& store, RowExchange& exchange, const Box& box);

  const DomainLoad& load() const { return load_; }  // as far as it knows
  LoadShares& shares() { return shares_; }
  const Partition& partition() const { return partition_; }
  std::span<const std::int64_t> samples() const { return samples_; }  // that it was made from
  // Whether owned particles may lie outside their domain.
  bool keeps_clusters_whole() const { return !anchors_.empty(); }

 private:
  static constexpr int runs_min = 10;  // between two balancings

  PositionType anchor_of(const SystemView& system, std::size_t id_index) const;
  void balance(const ParticleArrays& particles, const Box& box);
  // Makes the route, and notes how many each domain would then own.
  void find_leavers(const ParticleArrays& particles, RowExchange& exchange);
  void close_gaps(ParticleStore& store, const RowExchange& exchange) const;

  Communicator& ranks_;
  Device* device_ = nullptr;
  LoadShares shares_;
  Partition partition_;
  std::vector<std::uint32_t> anchors_;  // by id_index: the first of its cluster
  std::vector<std::int64_t> samples_, counts_;
  const std::uint32_t* anchors_on_device_ = nullptr;
  std::int64_t* samples_on_device_ = nullptr;
  Cut* cuts_on_device_ = nullptr;
  std::uint32_t* gap_counts_ = nullptr;
  DomainLoad load_;
  std::int64_t most_by_share_ = 0, most_when_balanced_ = 0;  // of any domain's particles, over its share
  Vec3d lengths_when_balanced_;
  int runs_since_balancing_ = 0, runs_to_wait_ = runs_min;
};

}  // namespace perdure::engine
