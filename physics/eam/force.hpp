#pragma once

#include "physics/eam/potential.hpp"
#include "physics/forces/force.hpp"

namespace perdure::eam {

// The potential is in electronvolts and Angstrom.
std::unique_ptr<Force> make_force(const ForceSite& site, const Potential& potential,
                                  const std::vector<std::size_t>& element_of_type);

}  // namespace perdure::eam
