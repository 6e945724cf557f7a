#pragma once

// Decides the dimensions and the periodic axes of a system that is read from a file.

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// The config outranks the file, but cannot make a two-dimensional file three-dimensional.
void set_boundaries(FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
