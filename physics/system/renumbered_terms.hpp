#pragma once

#include <span>

#include "physics/system/configuration.hpp"

// Bonded terms for a system from which particles are left out.
namespace perdure::engine {

inline constexpr std::uint32_t left_out_place = UINT32_MAX;

// The topology of a part of a system. `places` has each particle's new place, or left_out_place.
Topology renumbered_terms(Topology topology, std::span<const std::uint32_t> places);

}  // namespace perdure::engine
