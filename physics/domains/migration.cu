#include <algorithm>
#include <numeric>

#include "physics/domains/migration.hpp"
#include "physics/particles/transfers.hpp"
#include "physics/system/disjoint_sets.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/exact/noise.hpp"

namespace perdure::engine {
namespace {

std::uint32_t sample_stride(std::size_t particles) {
  return static_cast<std::uint32_t>((particles - 1) / Partition::samples_max + 1);
}

// One of each `stride` in a row; not the first, which might keep to one plane of a lattice.
HD std::uint32_t sampled(std::uint32_t k, std::uint32_t stride) {
  return k * stride + static_cast<std::uint32_t>(scramble(k) % stride);
}

std::vector<std::uint32_t> anchors_of(const SystemView& system) {
  if (!system.has_terms(term_kind::constraints) && !system.has_terms(term_kind::virtual_sites)) return {};
  const Topology topology = system.topology();
  DisjointSets clusters(system.size());
  for (const std::size_t kind : {term_kind::constraints, term_kind::virtual_sites}) {
    const std::vector<std::uint32_t>& members = topology[kind].members;
    for (std::size_t k = 0; k < members.size(); ++k)
      clusters.join(members[k], members[k - k % term_sizes[kind]]);
  }
  std::vector<std::uint32_t> anchors(system.size());
  for (std::uint32_t id_index = 0; id_index < anchors.size(); ++id_index)
    anchors[id_index] = clusters.first_of(id_index);
  return anchors;
}

// Then other cuts may leave far fewer ghosts.
bool has_changed_shape(const Box& box, Vec3d lengths_before) {
  double least = INFINITY, most = 0;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const double stretch = box.lengths[axis] / lengths_before[axis];
    least = std::min(least, stretch), most = std::max(most, stretch);
  }
  return most > 1.5 * least;
}

struct Anchors {
  ParticleArrays particles;
  const std::uint32_t* by_id;

  HD PositionType of(std::uint32_t slot) const {
    return particles
        .positions[by_id == nullptr ? slot : particles.slots[by_id[particles.tags[slot].id_index]]];
  }
};

struct TakeSample {
  Anchors anchors;
  std::uint32_t stride;
  std::int64_t* samples;

  HD void operator()(std::uint32_t k) const {
    samples[k] = Partition::sample_of(anchors.of(sampled(k, stride)));
  }
};

struct FindLeavers {
  Anchors anchors;
  Region own;
  const Cut* cuts;
  Outbox outbox;

  HD void operator()(std::uint32_t slot) const {
    const PositionType position = anchors.of(slot);
    if (!own.contains(position)) outbox.add(slot, Cut::domain_of(position, cuts, outbox.peers));
  }
};

// As many slots at the end as there are leavers are given up. Those of them that stay fill the gaps.
struct Gaps {
  std::uint32_t kept;
  std::uint32_t* counts;  // of the gaps found, and of those filled
  std::uint32_t* gaps;
  std::uint32_t* targets;  // of the slots at the end; at first 1 for a leaver, and otherwise 0
};

struct FindGaps : Gaps {
  const std::uint32_t* leavers;

  HD void operator()(std::uint32_t k) const {
    const std::uint32_t slot = leavers[k];
    if (slot < kept) gaps[atomic_fetch_add(&counts[0], 1)] = slot;
    if (slot >= kept) targets[slot - kept] = 1;
  }
};

struct AssignGaps : Gaps {
  HD void operator()(std::uint32_t k) const {
    targets[k] = targets[k] != 0 ? kept + k : gaps[atomic_fetch_add(&counts[1], 1)];
  }
};

}  // namespace

Migration::Migration(Communicator& ranks, const SystemView& system)
    : ranks_(ranks),
      shares_(ranks),
      partition_(ranks.size()),
      anchors_(anchors_of(system)),
      counts_(ranks.size()),
      lengths_when_balanced_(system.box.lengths) {
  const std::uint32_t stride = sample_stride(system.size());
  for (std::uint32_t k = 0; k < system.size() / stride; ++k)
    samples_.push_back(Partition::sample_of(anchor_of(system, sampled(k, stride))));
  partition_.divide(system.box, samples_, shares_.values());
  most_when_balanced_ = static_cast<std::int64_t>(system.size()) / ranks.size();
}

PositionType Migration::anchor_of(const SystemView& system, std::size_t id_index) const {
  return position_type_of(system.fractions[anchors_.empty() ? id_index : anchors_[id_index]], 0);
}

void Migration::plan(StateRegistry& registry) {
  constexpr const char* label = "boundaries of the domains";
  registry.constant<std::uint32_t>(label, anchors_on_device_, anchors_);
  registry.array(label, samples_on_device_, samples_.size(), Lifetime::scratch);
  registry.array(label, cuts_on_device_, partition_.cuts().size(), Lifetime::scratch);
  registry.array(label, gap_counts_, 2, Lifetime::scratch);
}

std::vector<std::uint32_t> Migration::owned_in(const SystemView& system) const {
  std::vector<std::uint32_t> owned;
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
    if (partition_.domain_of(anchor_of(system, id_index)) == ranks_.rank()) owned.push_back(id_index);
  }
  return owned;
}

void Migration::start(Device& device) {
  device_ = &device;
  device.upload(cuts_on_device_, partition_.cuts().data(), partition_.cuts().size_bytes());
}

// All ranks get all samples, and so find the same boundaries.
void Migration::balance(const ParticleArrays& particles, const Box& box) {
  const std::uint32_t stride = sample_stride(particles.total), own = particles.count / stride;
  ranks_.all_gather(own, counts_);
  const auto before = [&](int rank) {
    return std::accumulate(counts_.begin(), counts_.begin() + rank, std::int64_t{0});
  };
  const std::span samples(samples_.data(), before(ranks_.size()));
  std::ranges::fill(samples, 0);
  for_each(*device_, "sample positions", own,
           TakeSample{{particles, anchors_on_device_}, stride, samples_on_device_});
  device_->download(samples.data() + before(ranks_.rank()), samples_on_device_, own * sizeof(std::int64_t));
  ranks_.reduce(samples, Communicator::Reduction::sum);
  partition_.divide(box, samples, shares_.values());
  start(*device_);
  lengths_when_balanced_ = box.lengths;
  runs_since_balancing_ = 0;
  ++load_.balancings;
}

void Migration::find_leavers(const ParticleArrays& particles, RowExchange& exchange) {
  for_each(*device_, "find leaving particles", particles.count,
           FindLeavers{{particles, anchors_on_device_},
                       partition_.region(ranks_.rank()),
                       cuts_on_device_,
                       exchange.clear_outbox()});
  exchange.make_route();  // it has room for all
  const std::uint32_t owned = particles.count - exchange.sent() + exchange.received();
  std::int64_t most[]{owned, static_cast<std::int64_t>(owned / shares_.values()[ranks_.rank()])};
  ranks_.reduce(most, Communicator::Reduction::max);
  load_.owned = most[0], most_by_share_ = most[1];
}

void Migration::close_gaps(ParticleStore& store, const RowExchange& exchange) const {
  const std::uint32_t leavers = exchange.sent(), kept = store.count() - leavers;
  auto* spare = reinterpret_cast<std::uint32_t*>(exchange.outbox().entries);
  const Gaps gaps{kept, gap_counts_, spare, spare + leavers};
  device_->fill(gaps.counts, 0, 2 * sizeof(std::uint32_t));
  device_->fill(gaps.targets, 0, leavers * sizeof(std::uint32_t));
  for_each(*device_, "find gaps", leavers, FindGaps{gaps, exchange.sources()});
  for_each(*device_, "fill gaps", leavers, AssignGaps{gaps});
  for (const DeviceRows& rows : store.rows(ParticleStore::Rows::all))
    transfers::copy(*device_, leavers, rows.from(kept), rows, {.places = gaps.targets});
  store.set_counts(kept, kept);
}

bool Migration::run(ParticleStore& store, RowExchange& exchange, const Box& box) {
  const ParticleArrays particles = store.arrays(0);
  if (++load_.lists % runs_min == 0) shares_.update();
  const bool is_uneven = most_by_share_ > most_when_balanced_ + most_when_balanced_ / 50;
  const bool balances = (++runs_since_balancing_ >= runs_to_wait_ && is_uneven) ||
                        has_changed_shape(box, lengths_when_balanced_);
  if (!balances) find_leavers(particles, exchange);
  if (balances || load_.owned > store.room().owned) {
    balance(particles, box);
    find_leavers(particles, exchange);
    // What keeps the shares uneven, such as the planes of a lattice, may pass; so it tries again, ever more
    // seldom.
    const auto even = static_cast<std::int64_t>(1.03 * particles.total / ranks_.size()) + 64;
    most_when_balanced_ = std::min(most_by_share_, even);
    runs_to_wait_ = most_by_share_ <= even ? runs_min : std::min(2 * runs_to_wait_, 100 * runs_min);
    if (load_.owned > store.room().owned) return false;
  }

  const std::span<const DeviceRows> arrays = store.rows(ParticleStore::Rows::all);
  exchange.pack(arrays);
  exchange.begin(RowExchange::row_bytes_of(arrays));
  store.forget_slots(0);
  close_gaps(store, exchange);
  exchange.finish();
  exchange.unpack(arrays, nullptr, store.count());
  const std::uint32_t count = store.count() + exchange.received();
  store.set_counts(count, count);
  store.note_slots(0);
  return true;
}

}  // namespace perdure::engine
