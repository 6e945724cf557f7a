#pragma once

#include "physics/step/stage.hpp"

namespace perdure::engine {

// The steps that a Status covers.
struct Batch {
  const Stage& stage;
  const ForceField& field;
  const Snapshot& constants;
  std::int64_t first_step, last_step;
};

// Throws CapacityOutgrown, Instability or Corruption unless the batch's results may be used.
void check_status(const Status& status, const Batch& batch);

}  // namespace perdure::engine
