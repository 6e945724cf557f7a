#pragma once

#include "physics/forces/tabulated/potential_reader.hpp"

namespace perdure::engine {

// The reader of EAM files and tables that a config gives to its Model.
const PotentialReader& potential_files();

}  // namespace perdure::engine
