#pragma once

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"

namespace perdure::engine {

// Settles the dimensions and the periodic axes of a system from a file.
void set_boundaries(FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
