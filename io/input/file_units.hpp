#pragma once

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"

namespace perdure::engine {

// Puts a file's velocities in the config's units. Exit 2 if the file states units that cannot be converted.
// Velocities whose unit is in doubt get a flaw.
void convert_units(FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
