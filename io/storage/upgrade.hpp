#pragma once

#include "runtime/snapshot.hpp"

namespace perdure {

// A saved state in today's arrays. Format 1 holds forces and torques as integers, beside their quanta.
Snapshot upgraded(Snapshot state);

}  // namespace perdure
