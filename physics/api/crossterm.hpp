#pragma once

#include "runtime/exact/vec3.hpp"

namespace perdure::engine {

// What the kernel of a crossterm returns: torque_phi = -dU/dphi, and torque_psi = -dU/dpsi.
struct CrossTerm {
  Real energy = 0, torque_phi = 0, torque_psi = 0;
};

}  // namespace perdure::engine
