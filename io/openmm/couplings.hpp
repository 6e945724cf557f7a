#pragma once

// The Forces that act on the motion and have no energy.

#include "io/openmm/system_reader.hpp"

namespace perdure::engine::openmm {

// Nothing if the Force is of another class. `parameters` are the State's.
std::optional<Coupling> coupling_of(const Element& force, const std::map<std::string, double>& parameters);

}  // namespace perdure::engine::openmm
