#pragma once

#include "physics/step/stage.hpp"

// These refuse a model that is well formed, but would not do what its author expects. Each needs the system,
// the forces and the stages together.
namespace perdure::engine {

// A key that is valid, but changes nothing.
void refuse_unused_keys(const Model& model, const SystemView& system, const ForceField& field,
                        const std::deque<Stage>& stages, const DefaultKeys& defaults);

// Terms, charges and torques that nothing acts on, and choices that have no safe default.
void refuse_incomplete_physics(const Model& model, const SystemView& system, const ForceField& field,
                               const std::deque<Stage>& stages);

// Formulas whose energy jumps, within the box or at a periodic face.
void refuse_discontinuous_formulas(const Model& model, const SystemView& system, const ForceField& field,
                                   const std::deque<Stage>& stages);

}  // namespace perdure::engine
