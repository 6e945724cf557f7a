#include <algorithm>
#include <utility>

#include "physics/domains/halo.hpp"
#include "physics/neighbors/neighbor_view.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::uint32_t groups_of(std::uint32_t slots) { return slots / NeighborView::group + 1; }

struct MeasureOutside {
  const PositionType* positions;
  Region own;
  std::uint32_t* farthest;

  HD void operator()(std::uint32_t slot) const {
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint32_t place = positions[slot][axis] - own.low[axis];
      if (place <= own.span[axis]) continue;
      const std::uint32_t outside = math::min(place - own.span[axis], 0 - place);
      if (outside > load_relaxed(&farthest[axis])) atomic_max(&farthest[axis], outside);
    }
  }
};

struct SelectNear {
  const PositionType* positions;
  Region inner;
  const Halo::Peer* peers;
  std::uint32_t peer_count;
  Outbox outbox;

  HD void operator()(std::uint32_t slot) const {
    const PositionType position = positions[slot];
    if (inner.contains(position)) return;
    for (std::uint32_t k = 0; k < peer_count; ++k) {
      if (peers[k].reach.contains(position)) outbox.add(slot, peers[k].rank);
    }
  }
};

struct SelectRequested {
  ParticleArrays particles;
  const std::uint32_t* ids;
  std::uint32_t peer;
  Outbox outbox;

  HD void operator()(std::uint32_t k) const {
    if (const std::uint32_t slot = particles.slots[ids[k]]; slot < particles.count) outbox.add(slot, peer);
  }
};

struct NumberTargets {
  std::uint32_t* targets;
  std::uint32_t first;

  HD void operator()(std::uint32_t k) const { targets[k] = first + k; }
};

struct Renumber {
  std::uint32_t* slots;
  const std::uint32_t* places;

  HD void operator()(std::uint32_t k) const { slots[k] = places[slots[k]]; }
};

struct MarkBorders {
  const PositionType* positions;
  Region inner;
  std::uint32_t* borders;

  HD void operator()(std::uint32_t slot) const {
    if (!inner.contains(positions[slot])) raise_flag(&borders[slot / NeighborView::group], 1);
  }
};

}  // namespace

void Halo::plan(StateRegistry& registry, const DomainRoom& room, bool has_requests) {
  constexpr const char* label = "ghosts";
  room_ = room.ghosts;
  peers_.reserve(ranks_.size());
  registry.array(label, peers_on_device_, ranks_.size(), Lifetime::scratch);
  registry.array(label, targets_, room_, Lifetime::scratch);
  registry.array(label, borders_, groups_of(room.slots.owned), Lifetime::scratch);
  registry.array(label, words_, 3, Lifetime::scratch);
  if (!has_requests) return;
  request_counts_.resize(ranks_.size());
  registry.array(label, requested_, room_, Lifetime::scratch);
  registry.host_array(label, own_requests_, room_ * sizeof(std::uint32_t));
  registry.host_array(label, others_requests_, room_ * sizeof(std::uint32_t));
}

// On each axis, of any domain's particles.
Vector3<std::uint64_t> Halo::farthest_outside(const ParticleArrays& particles) {
  if (!migration_.keeps_clusters_whole()) return {};
  std::uint32_t own[3];
  device_->fill(words_, 0, sizeof(own));
  for_each(*device_, "measure the domain", particles.count,
           MeasureOutside{particles.positions, migration_.partition().region(ranks_.rank()), words_});
  device_->download(own, words_, sizeof(own));
  std::int64_t all[]{own[0], own[1], own[2]};
  ranks_.reduce(all, Communicator::Reduction::max);
  return Vector3<std::int64_t>{all[0], all[1], all[2]}.as<std::uint64_t>();
}

void Halo::find_peers(const ParticleArrays& particles, double radius) {
  Geometry geometry;
  device_->download(&geometry, particles.geometry, sizeof(geometry));
  // A little more than the list's radius: see BuildJob::radius_for.
  const auto listed = static_cast<float>(1.0001 * (radius + 4 * geometry.position_step));
  const Vector3<std::uint64_t> outside = farthest_outside(particles),
                               reach = outside + geometry.reach(listed).as<std::uint64_t>();
  const Region& own = migration_.partition().region(ranks_.rank());
  inner_ = own.narrowed(reach);
  peers_.clear();
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    const Region seen = migration_.partition().region(rank).widened(reach);
    if (rank != ranks_.rank() && seen.meets(own.widened(outside)))
      peers_.push_back({seen, static_cast<std::uint32_t>(rank)});
  }
  device_->upload(peers_on_device_, peers_.data(), peers_.size() * sizeof(Peer));
}

bool Halo::bring_ghosts(ParticleStore& store) {
  const bool can_send = exchange_.make_route() && exchange_.sent() <= room_;
  const bool can_hold = exchange_.received() <= std::min(room_, store.room().visible - store.count());
  most_ghosts_ = ranks_.max(can_send && can_hold ? exchange_.received() : INT64_MAX);
  if (most_ghosts_ == INT64_MAX) return false;
  for_each(*device_, "number ghosts", exchange_.received(), NumberTargets{targets_, store.count()});
  share(store.rows(ParticleStore::Rows::all));
  store.set_counts(store.count(), store.count() + exchange_.received());
  store.note_slots(store.count());
  return true;
}

// Returns the most that any domain misses.
std::uint32_t Halo::find_missing(const ParticleArrays& particles, const Requester& requester) {
  std::uint32_t missing = 0;
  device_->fill(words_, 0, sizeof(missing));
  requester(particles, {particles.slots, requested_, words_, room_});
  device_->download(&missing, words_, sizeof(missing));
  ranks_.all_gather(missing, request_counts_);
  return static_cast<std::uint32_t>(std::ranges::max(request_counts_));
}

// Nobody knows who owns a missing particle, so each list goes round to all.
void Halo::serve_requests(const ParticleArrays& particles, std::uint32_t missing) {
  const int size = ranks_.size();
  device_->download(own_requests_, requested_, missing * sizeof(std::uint32_t));
  for (int shift = 1; shift < size; ++shift) {
    const int from = (ranks_.rank() + shift) % size;
    const auto count = static_cast<std::uint32_t>(request_counts_[from]);
    const Communicator::Message send{(ranks_.rank() + size - shift) % size, own_requests_,
                                     missing * sizeof(std::uint32_t)};
    const Communicator::Message receive{from, others_requests_, count * sizeof(std::uint32_t)};
    ranks_.exchange({&send, 1}, {&receive, 1});
    device_->upload(requested_, others_requests_, receive.bytes);
    for_each(*device_, "select requested ghosts", count,
             SelectRequested{particles, requested_, static_cast<std::uint32_t>(from), exchange_.outbox()});
  }
}

bool Halo::find(ParticleStore& store, double radius, const Requester& requester) {
  store.forget_slots(store.count());
  const ParticleArrays particles = store.arrays(0);
  const Outbox& outbox = exchange_.clear_outbox();
  if (radius > 0) {
    find_peers(particles, radius);
    for_each(*device_, "select ghosts", particles.count,
             SelectNear{particles.positions, inner_, peers_on_device_,
                        static_cast<std::uint32_t>(peers_.size()), outbox});
  }
  if (!bring_ghosts(store)) return false;
  if (requested_ == nullptr) return true;
  const std::uint32_t most = find_missing(store.arrays(0), requester);
  if (most == 0 || most > room_) return most == 0;
  serve_requests(particles, static_cast<std::uint32_t>(request_counts_[ranks_.rank()]));
  return bring_ghosts(store);
}

void Halo::after_sort(const ParticleArrays& particles, const std::uint32_t* places) {
  for_each(*device_, "renumber ghosts", exchange_.sent(), Renumber{exchange_.sources(), places});
  for_each(*device_, "renumber ghosts", exchange_.received(), Renumber{targets_, places});
  if (!device_->is_gpu() || !ranks_.exchanges_in_background()) return;
  device_->fill(borders_, 0, groups_of(particles.count) * sizeof(std::uint32_t));
  for_each(*device_, "mark the border", particles.count, MarkBorders{particles.positions, inner_, borders_});
}

void Halo::begin_sharing(std::span<const DeviceRows> arrays) {
  PERDURE_CHECK(shared_.empty());
  shared_ = arrays;
  exchange_.pack(arrays);
  exchange_.begin(RowExchange::row_bytes_of(arrays));
}

void Halo::finish_sharing() {
  if (shared_.empty()) return;
  exchange_.finish();
  exchange_.unpack(std::exchange(shared_, {}), targets_);
}

void Halo::share(std::span<const DeviceRows> arrays) {
  begin_sharing(arrays);
  finish_sharing();
}

}  // namespace perdure::engine
