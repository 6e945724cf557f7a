#pragma once

#include <functional>
#include <vector>

#include "physics/domains/domain_room.hpp"
#include "physics/domains/migration.hpp"
#include "physics/domains/requests.hpp"

namespace perdure::engine {

// A domain's ghosts: which particles they are, and how their copies are kept up to date. Each comes straight
// from its owner, and only once, since positions wrap round by themselves.
class Halo {
 public:
  using Requester = std::function<void(const ParticleArrays&, const Requests&)>;

  Halo(Communicator& ranks, RowExchange& exchange, const Migration& migration)
      : ranks_(ranks), exchange_(exchange), migration_(migration) {}

  void plan(StateRegistry& registry, const DomainRoom& room, bool has_requests);
  void start(Device& device) { device_ = &device; }

  // Replaces the ghosts by those within the radius, which may be 0 for none, and those that the requester
  // names. False, on every rank, if a domain lacks the room.
  bool find(ParticleStore& store, double radius, const Requester& requester);
  // `places` has the new slot of each old one.
  void after_sort(const ParticleArrays& particles, const std::uint32_t* places);

  // Copies rows from the owners to the ghosts. The arrays must last until it is finished.
  void begin_sharing(std::span<const DeviceRows> arrays);
  void finish_sharing();  // if it has begun
  void share(std::span<const DeviceRows> arrays);
  // Whether other work could now hide a wait.
  bool is_under_way() const { return !shared_.empty() && ranks_.exchanges_in_background(); }

  // For data that are no plain rows.
  RowExchange& exchange() const { return exchange_; }
  const std::uint32_t* targets() const { return targets_; }

  std::int64_t most_ghosts() const { return most_ghosts_; }  // of any domain
  // No ghost is within the radius of this.
  const Region& inner() const { return inner_; }
  // See PairLaunch::borders.
  const std::uint32_t* borders() const { return borders_; }

  struct Peer {
    Region reach;  // what its particles may see
    std::uint32_t rank;
  };

 private:
  Vector3<std::uint64_t> farthest_outside(const ParticleArrays& particles);
  void find_peers(const ParticleArrays& particles, double radius);
  bool bring_ghosts(ParticleStore& store);
  std::uint32_t find_missing(const ParticleArrays& particles, const Requester& requester);
  void serve_requests(const ParticleArrays& particles, std::uint32_t missing);

  Communicator& ranks_;
  RowExchange& exchange_;
  const Migration& migration_;
  Device* device_ = nullptr;
  std::uint32_t room_ = 0;
  std::int64_t most_ghosts_ = 0;
  Region inner_;
  std::vector<Peer> peers_;
  Peer* peers_on_device_ = nullptr;
  std::uint32_t* targets_ = nullptr;  // the slot of each row that is received
  std::uint32_t* borders_ = nullptr;
  std::uint32_t* words_ = nullptr;  // three, for what a loop tells the host
  std::uint32_t* requested_ = nullptr;
  std::byte *own_requests_ = nullptr, *others_requests_ = nullptr;  // on the host
  std::vector<std::int64_t> request_counts_;
  std::span<const DeviceRows> shared_;
};

}  // namespace perdure::engine
