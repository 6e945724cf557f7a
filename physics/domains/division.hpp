#pragma once

#include "runtime/ranks/communicator.hpp"

namespace perdure::engine {

// How a simulation is shared among domains. Without ranks it is not.
struct Division {
  Communicator* ranks = nullptr;
  int enlargements = 0;  // see DomainRoom

  bool leads() const { return ranks == nullptr || ranks->leads(); }
};

}  // namespace perdure::engine
