#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/atomics.hpp"
#include "runtime/device/device.hpp"
#include "runtime/ranks/communicator.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// Where a loop names the particles that go to other domains.
struct Outbox {
  struct Entry {
    std::uint32_t slot, peer, place;
  };

  Entry* entries = nullptr;
  std::uint32_t* counts = nullptr;  // by peer, and then of all; the last may exceed the room
  std::uint32_t peers = 0, room = 0;

  HD void add(std::uint32_t slot, std::uint32_t peer) const {
    const std::uint32_t place = atomic_fetch_add(&counts[peer], 1),
                        index = atomic_fetch_add(&counts[peers], 1);
    if (index < room) entries[index] = {slot, peer, place};
  }
};

// Sends rows of some particles to other domains. A route is made once, from an Outbox, and then serves any
// number of exchanges.
class RowExchange {
 public:
  explicit RowExchange(Communicator& ranks);

  // For routes of up to `room` rows each way, and exchanges of up to `bytes`.
  void plan(StateRegistry& registry, std::uint32_t room, std::size_t bytes);
  void start(Device& device) { device_ = &device; }

  // Empties it. Its entries are free for other uses once the route is made.
  const Outbox& clear_outbox() const;
  const Outbox& outbox() const { return outbox_; }
  // False if the rows to send are too many. All ranks must agree on that before an exchange.
  bool make_route();

  std::uint32_t sent() const { return sent_.back(); }
  std::uint32_t received() const { return received_.back(); }
  std::int64_t bytes_sent() const { return bytes_sent_; }  // in all
  // The slot of each row that is sent.
  std::uint32_t* sources() const { return sources_; }
  // On the device, side by side in the order of the route.
  std::byte* outgoing() const { return outgoing_; }
  std::byte* incoming() const { return incoming_; }

  // An exchange is these four calls. Row k goes to slot `targets[k]`, or without those to `first + k`.
  void pack(std::span<const DeviceRows> arrays) const;
  void begin(std::size_t row_bytes);
  void finish();
  void unpack(std::span<const DeviceRows> arrays, const std::uint32_t* targets,
              std::uint32_t first = 0) const;

  static std::size_t row_bytes_of(std::span<const DeviceRows> arrays);

 private:
  Communicator& ranks_;
  Device* device_ = nullptr;
  Outbox outbox_;
  std::uint32_t* sources_ = nullptr;
  std::vector<std::uint32_t> sent_, received_;  // as Outbox::counts
  std::vector<Communicator::Message> sends_, receives_;
  std::size_t bytes_ = 0, row_bytes_ = 0;
  std::int64_t bytes_sent_ = 0;
  std::byte *outgoing_ = nullptr, *incoming_ = nullptr;
  std::byte *outgoing_on_host_ = nullptr, *incoming_on_host_ = nullptr;
};

}  // namespace perdure::engine
