#pragma once

// Refuses replicas that would all give the same result.

#include "io/sweep/sweep.hpp"

namespace perdure::engine {

// Exit 2 if the sweep has replicas, or sweeps the seed, and it is certain that the seed changes nothing.
void refuse_ineffective_seeds(const Sweep& sweep, int threads);

}  // namespace perdure::engine
