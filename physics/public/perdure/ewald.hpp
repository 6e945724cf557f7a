#pragma once

// The base that gives a pair kernel the whole Coulomb sum: see docs/electrostatics.md.

#include <perdure/kernel.hpp>

#include "physics/api/ewald.hpp"

namespace perdure::ewald {

using RealSpace = engine::EwaldRealSpace;

}  // namespace perdure::ewald
