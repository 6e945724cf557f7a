#pragma once

// Starts a computation over when its neighbour lists turn out too short. A run does not use this: it journals
// the capacity that it needs, and resumes from a checkpoint.

#include "runtime/recovery/stepper.hpp"

namespace perdure::engine {

// Calls `run(neighbors_needed)`, first with 0, and again with a larger number after each CapacityOutgrown.
template <class Run>
void retry_while_capacity_grows(const Run& run) {
  for (int neighbors_needed = 0;;) {
    try {
      return run(neighbors_needed);
    } catch (const CapacityOutgrown& outgrown) {
      if (outgrown.needed <= neighbors_needed) throw;
      neighbors_needed = outgrown.needed;
    }
  }
}

}  // namespace perdure::engine
