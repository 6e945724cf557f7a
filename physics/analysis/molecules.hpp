#pragma once

#include "physics/system/system_view.hpp"

namespace perdure::engine {

// The sets of particles that bonds join. A particle without bonds is one too.
struct Molecules {
  std::size_t count = 0;
  bool has_network = false;  // one has more loops than a ring has
  bool has_endless = false;  // one is bonded to its own periodic image
  // Of the total mass, in the heaviest that is not bonded to its images along every periodic axis.
  double largest_free_share = 0;
};

Molecules find_molecules(const SystemView& system);

}  // namespace perdure::engine
