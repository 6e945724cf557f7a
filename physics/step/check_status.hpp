#pragma once

#include "physics/step/phase.hpp"

namespace perdure::engine {

// Waits for the batch's launches. Throws CapacityOutgrown, Instability or Corruption unless their results may
// be used. `ids` are the particles', for the message, and empty on a rank that does not lead.
void check_status(const Batch& batch, std::span<const std::int64_t> ids);

}  // namespace perdure::engine
