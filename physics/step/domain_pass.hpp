#pragma once

#include "physics/step/executor.hpp"
#include "physics/step/plan.hpp"

namespace perdure::engine {

// Adds what a domain must do together with the others: it shares the halo before the phases that read ghosts,
// and adds up sums before those that close them. It goes only by what the phases declare.
void divide(StagePlan& plan, Schedule& schedule);

}  // namespace perdure::engine
