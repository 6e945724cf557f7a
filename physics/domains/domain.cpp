#include "physics/domains/domain.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "physics/neighbors/crowding.hpp"
#include "runtime/recovery/stepper.hpp"

namespace perdure::engine {
namespace {

// Terms and clusters reach a few particles further, even where no force has a cutoff.
double radius_of_ghosts(const SystemView& system, double listed) {
  bool has_terms = false;
  for (std::size_t kind = 0; kind < term_kind::count; ++kind) has_terms |= system.has_terms(kind);
  return listed + (has_terms ? mean_spacing(system.box, system.size()) : 0);
}

}  // namespace

Domain::Domain(const Division& division, const SystemView& system, double radius)
    : ranks_(*division.ranks),
      migration_(ranks_, system),
      room_(system.box, migration_.partition(), migration_.samples(),
            {system.size(), ranks_.size(), radius_of_ghosts(system, radius), division.enlargements}),
      exchange_(ranks_),
      halo_(ranks_, exchange_, migration_),
      sums_(ranks_),
      counts_(ranks_.size()) {}

void Domain::plan(StateRegistry& registry, ParticleStore& store) {
  store_ = &store;
  const std::size_t of_particle = RowExchange::row_bytes_of(store.rows(ParticleStore::Rows::all));
  const std::size_t longest = std::max(of_particle, row_bytes_);
  const std::uint32_t owned = room_.slots.owned;
  migration_.plan(registry);
  exchange_.plan(registry, std::max(owned, room_.ghosts),
                 std::max(owned * of_particle, room_.ghosts * longest));
  halo_.plan(registry, room_, store.has_slots_by_id());
  sums_.plan(registry);
  registry.host_array("rows of a domain", tags_on_host_, owned * sizeof(ImageId));
  registry.host_array("rows of a domain", rows_on_host_, owned * longest);
}

void Domain::start(Device& device) {
  device_ = &device;
  migration_.start(device);
  exchange_.start(device);
  halo_.start(device);
  sums_.start(device);
}

DomainLoad Domain::load() const {
  DomainLoad load = migration_.load();
  load.owned = std::max<std::int64_t>(load.owned, store_->count());
  load.ghosts = halo_.most_ghosts();
  load.bytes_sent = exchange_.bytes_sent();
  load.seconds_waiting = ranks_.seconds_waiting();
  return load;
}

void Domain::require_room(bool has_room) const {
  if (!has_room) throw DomainOutgrown(device_->step());
}

std::vector<std::uint32_t> Domain::owned_in(const SystemView& system) {
  std::vector<std::uint32_t> owned = migration_.owned_in(system);
  require_room(ranks_.max(std::ssize(owned)) <= room_.slots.owned);
  return owned;
}

void Domain::migrate(const Box& box) { require_room(migration_.run(*store_, exchange_, box)); }

void Domain::find_ghosts(double radius, const Halo::Requester& requester) {
  require_room(halo_.find(*store_, radius, requester));
}

// The leader takes one domain at a time, and so needs room for no more.
void Domain::collect(const DeviceRows& dense, std::byte* whole) {
  const ParticleArrays particles = store_->arrays(0);
  ranks_.all_gather(particles.count, counts_);
  device_->download(tags_on_host_, particles.tags, particles.count * sizeof(ImageId));
  device_->download(rows_on_host_, dense.first, particles.count * dense.row_bytes);
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    const auto count = static_cast<std::size_t>(counts_[rank]);
    const auto pass_on = [&](std::byte* data, std::size_t bytes) {
      const Communicator::Message send{0, data, bytes}, receive{rank, data, bytes};
      ranks_.exchange({&send, ranks_.rank() == rank ? 1U : 0U}, {&receive, ranks_.leads() ? 1U : 0U});
    };
    if (rank > 0) pass_on(tags_on_host_, count * sizeof(ImageId));
    if (rank > 0) pass_on(rows_on_host_, count * dense.row_bytes);
    if (!ranks_.leads()) continue;
    const auto* tags = reinterpret_cast<const ImageId*>(tags_on_host_);
    for (std::size_t k = 0; k < count; ++k)
      std::memcpy(whole + tags[k].id_index * dense.row_bytes, rows_on_host_ + k * dense.row_bytes,
                  dense.row_bytes);
  }
}

Status Domain::merge(Status* status) {
  Status own;
  device_->download(&own, status, sizeof(own));
  // The least key has the greatest complement.
  constexpr std::uint64_t flipped = ~std::uint64_t{0} >> 1;
  std::int64_t worst[]{static_cast<std::int64_t>(own.fault ^ flipped), own.outgrown};
  ranks_.reduce(worst, Communicator::Reduction::max);
  if (const std::uint64_t earliest = static_cast<std::uint64_t>(worst[0]) ^ flipped; earliest != fault_) {
    rank_of_fault_ = static_cast<int>(ranks_.max(own.fault == earliest ? ranks_.rank() : 0));
    fault_ = earliest;
  }
  own.fault = fault_;
  own.outgrown = static_cast<std::uint32_t>(worst[1]);
  device_->upload(&status->fault, &own.fault, sizeof(own.fault));
  device_->upload(&status->outgrown, &own.outgrown, sizeof(own.outgrown));
  std::int64_t checksum = 0;
  for (Status::Checksum& part : own.force_checksums) checksum += std::exchange(part.value, 0);
  own.force_checksums[0].value = static_cast<std::uint32_t>(ranks_.sum(checksum));
  return own;
}

}  // namespace perdure::engine
