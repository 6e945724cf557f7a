#pragma once

// Refuses a sweep over a key that changes nothing.

#include "io/sweep/sweep.hpp"

namespace perdure::engine {

// Exit 2 if two values of a swept key of the system, a force or a stage give the same physics, whatever the
// other keys are. Each point has a seed of its own, so such a sweep would show noise as the key's effect.
void refuse_ineffective_keys(const Sweep& sweep);

}  // namespace perdure::engine
