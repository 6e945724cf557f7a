#include <numeric>

#include "physics/domains/row_exchange.hpp"
#include "physics/particles/transfers.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

struct OrderByPeer {
  Outbox outbox;
  std::uint32_t* sources;

  HD void operator()(std::uint32_t index) const {
    const Outbox::Entry entry = outbox.entries[index];
    std::uint32_t place = entry.place;
    for (std::uint32_t peer = 0; peer < entry.peer; ++peer) place += outbox.counts[peer];
    sources[place] = entry.slot;
  }
};

void list_messages(std::span<const std::uint32_t> counts, std::byte* data, std::size_t row_bytes,
                   std::vector<Communicator::Message>& messages) {
  messages.clear();
  for (int peer = 0; peer + 1 < std::ssize(counts); ++peer) {
    if (counts[peer] > 0) messages.push_back({peer, data, counts[peer] * row_bytes});
    data += counts[peer] * row_bytes;
  }
}

}  // namespace

RowExchange::RowExchange(Communicator& ranks)
    : ranks_(ranks), sent_(ranks.size() + 1), received_(ranks.size() + 1) {
  sends_.reserve(ranks.size());
  receives_.reserve(ranks.size());
}

void RowExchange::plan(StateRegistry& registry, std::uint32_t room, std::size_t bytes) {
  constexpr const char* label = "messages of the domain";
  outbox_.peers = ranks_.size();
  outbox_.room = room;
  bytes_ = bytes;
  registry.array(label, outbox_.entries, room, Lifetime::scratch);
  registry.array(label, outbox_.counts, sent_.size(), Lifetime::scratch);
  registry.array(label, sources_, room, Lifetime::scratch);
  registry.array(label, outgoing_, bytes, Lifetime::scratch);
  registry.array(label, incoming_, bytes, Lifetime::scratch);
  if (!ranks_.needs_host_buffers()) return;
  registry.host_array(label, outgoing_on_host_, bytes);
  registry.host_array(label, incoming_on_host_, bytes);
}

const Outbox& RowExchange::clear_outbox() const {
  device_->fill(outbox_.counts, 0, sent_.size() * sizeof(std::uint32_t));
  return outbox_;
}

bool RowExchange::make_route() {
  device_->download(sent_.data(), outbox_.counts, sent_.size() * sizeof(std::uint32_t));
  const bool fits = sent() <= outbox_.room;
  if (fits) for_each(*device_, "order by domain", sent(), OrderByPeer{outbox_, sources_});
  ranks_.all_to_all(sent_, received_);
  received_.back() = std::accumulate(received_.begin(), received_.end() - 1, 0U);
  return fits;
}

std::size_t RowExchange::row_bytes_of(std::span<const DeviceRows> arrays) {
  std::size_t bytes = 0;
  for (const DeviceRows& rows : arrays) bytes += rows.row_bytes;
  return bytes;
}

void RowExchange::pack(std::span<const DeviceRows> arrays) const {
  DeviceRows packed{outgoing_, 0, row_bytes_of(arrays)};
  for (const DeviceRows& rows : arrays) {
    transfers::copy(*device_, sent(), rows, packed, {.sources = sources_});
    packed.first += rows.row_bytes;
  }
}

void RowExchange::begin(std::size_t row_bytes) {
  PERDURE_CHECK(std::max(sent(), received()) * row_bytes <= bytes_);
  row_bytes_ = row_bytes;
  bytes_sent_ += static_cast<std::int64_t>(sent() * row_bytes);
  const bool by_host = ranks_.needs_host_buffers();
  by_host ? device_->download(outgoing_on_host_, outgoing_, sent() * row_bytes) : device_->synchronize();
  list_messages(sent_, by_host ? outgoing_on_host_ : outgoing_, row_bytes, sends_);
  list_messages(received_, by_host ? incoming_on_host_ : incoming_, row_bytes, receives_);
  ranks_.begin_exchange(sends_, receives_, by_host ? nullptr : device_);
}

void RowExchange::finish() {
  ranks_.finish_exchange();
  if (ranks_.needs_host_buffers()) device_->upload(incoming_, incoming_on_host_, received() * row_bytes_);
}

void RowExchange::unpack(std::span<const DeviceRows> arrays, const std::uint32_t* targets,
                         std::uint32_t first) const {
  DeviceRows packed{incoming_, 0, row_bytes_of(arrays)};
  for (const DeviceRows& rows : arrays) {
    packed.row_bytes = rows.row_bytes;
    transfers::copy(*device_, received(), packed, rows.from(first), {.places = targets});
    packed.first += rows.row_bytes;
  }
}

}  // namespace perdure::engine
