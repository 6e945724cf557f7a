#include "runtime/state/arena.hpp"

#include <cstring>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

void Arena::request(std::string name, Place place, std::size_t bytes, Request details) {
  PERDURE_CHECK(!sealed_);
  constexpr std::size_t alignment = 256;
  if (bytes == 0) return;
  plan_.buffers.push_back({std::move(name), place, (bytes + alignment - 1) / alignment * alignment});
  details.bytes = bytes;
  requests_.push_back(details);
}

void Arena::allocate(Device& device, ArenaOptions options) {
  PERDURE_CHECK(!sealed_);
  sealed_ = true;
  auto* on_device = static_cast<std::byte*>(
      options.separate_buffers ? nullptr : device.allocate(plan_.bytes(Place::device)));
  auto* on_host = static_cast<std::byte*>(device.allocate_host(plan_.bytes(Place::host)));

  for (std::size_t i = 0; i < requests_.size(); ++i) {
    const Request& request = requests_[i];
    const PlannedBuffer& buffer = plan_.buffers[i];
    void* memory = nullptr;
    if (buffer.place == Place::device && options.separate_buffers) {
      memory = device.allocate(request.bytes);
    } else {
      std::byte*& next = buffer.place == Place::device ? on_device : on_host;
      memory = next;
      next += buffer.bytes;
    }
    std::memcpy(request.pointer, &memory, sizeof(memory));

    if (request.values != nullptr) {
      device.upload(memory, request.values, request.bytes);
    } else if (buffer.place == Place::device) {
      device.fill(memory, request.lifetime == Lifetime::scratch ? options.poison : 0, request.bytes);
    }
  }
}

}  // namespace perdure::engine
