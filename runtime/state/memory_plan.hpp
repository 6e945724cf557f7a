#pragma once

#include <cstddef>
#include <string>
#include <vector>

// The list of a simulation's buffers, which `perdure plan` prints.
namespace perdure::engine {

enum class Place { device, host };

struct PlannedBuffer {
  std::string name;
  Place place;
  std::size_t bytes;  // with the padding that aligns the next one
};

// The buffers that a simulation allocates, once, on the device and on the host.
struct MemoryPlan {
  std::vector<PlannedBuffer> buffers;

  std::size_t bytes(Place place) const {
    std::size_t total = 0;
    for (const PlannedBuffer& buffer : buffers) total += buffer.place == place ? buffer.bytes : 0;
    return total;
  }
};

// For tests of how memory is used.
struct ArenaOptions {
  bool separate_buffers = false;  // an allocation each, so that a sanitizer sees overruns
  int poison = 0;                 // the byte that scratch memory starts with; results must not depend on it
};

}  // namespace perdure::engine
