#pragma once

#include "physics/step/executor.hpp"

namespace perdure::engine {

// Rewrites the phases of a step to take fewer launches and to wait less for the device. It goes only by what
// the phases declare, and changes no result.
Schedule fuse(const Phases& step);

}  // namespace perdure::engine
