#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// r and 1/r for a potential that is finite at r = 0. There `inverse` is 0, since the force has no direction.
struct Distance {
  Real r, inverse;

  HD explicit Distance(Real r2) : r(math::sqrt(r2)), inverse(r2 > 0 ? math::reciprocal(r) : 0) {}
};

}  // namespace perdure::library
