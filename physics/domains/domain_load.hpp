#pragma once

#include <cstdint>

namespace perdure::engine {

// How the work was shared. No result depends on it.
struct DomainLoad {
  // Of the fullest domain, at the latest neighbour list.
  std::int64_t owned = 0, ghosts = 0;
  std::int64_t lists = 0, balancings = 0;
  // Of this rank, in all.
  std::int64_t bytes_sent = 0;
  double seconds_waiting = 0;
};

}  // namespace perdure::engine
