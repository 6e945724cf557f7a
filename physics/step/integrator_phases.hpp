#pragma once

#include "physics/step/phase.hpp"

// The phases that move particles and the box.
namespace perdure::engine::phases {

// To the lengths that the stage's `box` gives for the step.
Phase resize_box();

// One launch over the integrator's particles.
Phase on_particles(Integrator& integrator, unsigned operations);
Phase sum_measured(Integrator& integrator);
Phase global_hook(Integrator& integrator, Hook hook);

// Stops the particles that no integrator moves, and gives the others any velocity that was held for them.
Phase freeze_unmoved();
// Brings the centre of mass to rest.
Phase zero_total_momentum();

}  // namespace perdure::engine::phases
