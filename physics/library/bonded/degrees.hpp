#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// Configs give angles in degrees, and kernels get them in radians.
inline Real radians(double degrees) { return static_cast<Real>(degrees * (math::pi / 180)); }

}  // namespace perdure::library
