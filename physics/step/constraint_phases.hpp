#pragma once

#include "physics/step/phase.hpp"

// The phases of constraints and virtual sites. An Integrator's own launches keep its clusters on the
// constraints while it moves them.
namespace perdure::engine::phases {

// For when something else has moved the particles, or the box.
Phase move_onto_constraints(Integrator& integrator);
Phase project_velocities(Integrator& integrator);
// So that a minimiser sees forces that vanish in a minimum.
Phase project_forces(Integrator& integrator);
Phase constraint_virial(const Stage& stage, Integrator& integrator);

Phase place_sites();
Phase pass_on_site_forces();

}  // namespace perdure::engine::phases
