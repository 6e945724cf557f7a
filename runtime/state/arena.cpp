#include "runtime/state/arena.hpp"

#include <cstring>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

void Arena::request(std::string name, Place place, const Request& request) {
  PERDURE_CHECK(!sealed_);
  constexpr std::size_t alignment = 256;
  if (request.bytes == 0) return;
  plan_.buffers.push_back({std::move(name), place, (request.bytes + alignment - 1) / alignment * alignment});
  requests_.push_back(request);
}

void Arena::allocate(Memory& memory, ArenaOptions options) {
  PERDURE_CHECK(!sealed_);
  sealed_ = true;
  auto* on_device = static_cast<std::byte*>(
      options.separate_buffers ? nullptr : memory.allocate(plan_.bytes(Place::device)));
  auto* on_host = static_cast<std::byte*>(memory.allocate_host(plan_.bytes(Place::host)));

  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const Request& request = requests_[i];
    const PlannedBuffer& buffer = plan_.buffers[i];
    void* address = nullptr;
    if (buffer.place == Place::device && options.separate_buffers) {
      address = memory.allocate(request.bytes);
    } else {
      std::byte*& next = buffer.place == Place::device ? on_device : on_host;
      address = next;
      next += buffer.bytes;
    }
    std::memcpy(request.pointer, &address, sizeof(address));

    if (request.values != nullptr) {
      memory.upload(address, request.values, request.bytes);
    } else if (buffer.place == Place::device) {
      memory.fill(address, request.is_zeroed ? 0 : options.poison, request.bytes);
    }
  }
}

}  // namespace perdure::engine
