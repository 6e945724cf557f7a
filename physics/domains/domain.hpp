#pragma once

#include "physics/domains/division.hpp"
#include "physics/domains/domain_room.hpp"
#include "physics/domains/global_sums.hpp"
#include "physics/domains/halo.hpp"
#include "physics/particles/status.hpp"

namespace perdure::engine {

// One rank's part of a simulation, and all that it does together with the others.
class Domain final : public ParticleStore::Sharing {
 public:
  // `radius` is the longest that a neighbour list will have, as measured in the present box.
  Domain(const Division& division, const SystemView& system, double radius);

  Communicator& ranks() const { return ranks_; }
  SlotRoom room() const override { return room_.slots; }
  Halo& halo() { return halo_; }
  GlobalSums& sums() { return sums_; }
  LoadShares& shares() { return migration_.shares(); }
  DomainLoad load() const;

  // While planning: for rows that are shared or collected, beside those of the ParticleStore.
  void reserve_rows(std::size_t row_bytes) { row_bytes_ = std::max(row_bytes_, row_bytes); }
  // After all other declarations.
  void plan(StateRegistry& registry, ParticleStore& store);
  void start(Device& device);

  // These throw DomainOutgrown, on every rank. See Migration::run and Halo::find.
  std::vector<std::uint32_t> owned_in(const SystemView& system) override;
  void migrate(const Box& box);
  void find_ghosts(double radius, const Halo::Requester& requester);

  // Of all that a step may change.
  void update_ghosts() { halo_.share(store_->rows(ParticleStore::Rows::changing)); }

  void collect(const DeviceRows& dense, std::byte* whole) override;
  // Gives each device the earliest fault and the greatest need of any. Returns that Status, with the
  // checksums of all.
  Status merge(Status* status);
  int rank_of_fault() const { return rank_of_fault_; }

 private:
  void require_room(bool has_room) const;

  Communicator& ranks_;
  Migration migration_;
  DomainRoom room_;
  RowExchange exchange_;
  Halo halo_;
  GlobalSums sums_;
  ParticleStore* store_ = nullptr;
  Device* device_ = nullptr;
  std::size_t row_bytes_ = 0;
  std::uint64_t fault_ = Fault::none;
  int rank_of_fault_ = 0;
  std::byte *tags_on_host_ = nullptr, *rows_on_host_ = nullptr;
  std::vector<std::int64_t> counts_;
};

}  // namespace perdure::engine
