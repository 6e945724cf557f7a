#pragma once

#include "physics/system/configuration.hpp"

namespace perdure::engine {

// For each particle, its places in Terms::members.
struct Memberships {
  Memberships() = default;
  Memberships(std::size_t particles, const Terms& terms);

  std::vector<std::uint32_t> starts;  // by id_index, and one more
  std::vector<std::uint32_t> places;
};

}  // namespace perdure::engine
