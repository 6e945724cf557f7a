#pragma once

#include "physics/system/system_view.hpp"

namespace perdure::engine {

// A summary of the molecules, which are the sets of particles that bonds and constraints join. A lone
// particle is one too.
struct Molecules {
  std::size_t count = 0;
  bool has_network = false;   // one has more loops than a ring has
  bool has_infinite = false;  // one is bonded to its own periodic image
  // The share of the total mass in the heaviest molecule that is not infinite along every periodic axis.
  double largest_free_share = 0;
};

Molecules find_molecules(const SystemView& system);

}  // namespace perdure::engine
