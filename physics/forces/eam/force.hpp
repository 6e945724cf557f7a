#pragma once

#include "physics/forces/eam/potential.hpp"
#include "physics/forces/force.hpp"

namespace perdure::engine::eam {

// Makes the force of an embedded-atom potential.
std::unique_ptr<Force> make_force(const ForceInputs& inputs, const Potential& potential);

}  // namespace perdure::engine::eam
