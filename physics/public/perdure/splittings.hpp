#pragma once

// Bases that give an integrator its `before_forces` and `after_forces`: see docs/kernels.md.

#include <perdure/kernel.hpp>

namespace perdure::splittings {

using engine::Baoab;
using engine::VelocityVerlet;

}  // namespace perdure::splittings
