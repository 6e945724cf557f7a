#pragma once

#include "physics/step/phase.hpp"

// Ramps are no phase of a step. The host writes the parameters of all steps of a batch before the batch
// begins.
namespace perdure::engine {

// How many steps the tables of the stage's ramps can hold.
std::int64_t ramped_steps_max(Stage& stage, Workspace& work);

void write_ramps(const Batch& batch);

}  // namespace perdure::engine
