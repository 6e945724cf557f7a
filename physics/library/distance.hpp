#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// For a potential that is finite at r = 0. Particles on one spot have no direction to be pushed in.
struct Distance {
  Real r, inverse;

  HD explicit Distance(Real r2) : r(math::sqrt(r2)), inverse(r2 > 0 ? math::reciprocal(r) : 0) {}
};

}  // namespace perdure::library
