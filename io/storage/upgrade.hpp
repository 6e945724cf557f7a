#pragma once

// Converts the state in a checkpoint of an older format.

#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

// Format 1 holds forces and torques as integer multiples of a stored unit. This turns them into doubles.
Snapshot upgrade_snapshot(Snapshot state);

}  // namespace perdure::engine
