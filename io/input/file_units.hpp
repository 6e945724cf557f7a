#pragma once

// Converts a system that is read from a file to the config's units.

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// Units that cannot be converted are an input error, and velocities whose unit is unclear are listed in
// FileContents::flaws. FileContents::units stays what the file said.
void convert_units(FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
