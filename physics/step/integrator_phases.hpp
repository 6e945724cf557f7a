#pragma once

#include "physics/step/phase.hpp"

// The phases that move particles and the box.
namespace perdure::engine::phases {

// To the lengths that the stage's `box` gives for the step.
Phase resize_box();

// One launch of the integrator, which does these Integrator::Operations.
Phase launch_of(Integrator& integrator, unsigned operations, When when = When::always);

// Stops the particles that no integrator moves, and gives the others any velocity that was held for them.
Phase freeze_unmoved();
// Brings the centre of mass to rest.
Phase zero_total_momentum(When when = When::always);

}  // namespace perdure::engine::phases
