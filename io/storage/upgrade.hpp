#pragma once

#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

// A saved state in today's arrays. Format 1 holds forces and torques as integers, beside their quanta.
Snapshot upgrade_snapshot(Snapshot state);

}  // namespace perdure::engine
