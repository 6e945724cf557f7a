#pragma once

#include "physics/analysis/analyses.hpp"
#include "physics/simulation/dynamics.hpp"
#include "physics/step/workspace.hpp"

namespace perdure::engine {

// Once the stages are planned: provides the shares, the virial and the named state that analysis kernels
// read, or refuses them.
void plan_analysis_inputs(Dynamics& dynamics, StateRegistry& registry, const SystemView& system);

}  // namespace perdure::engine
