#pragma once

// The system of a config whose `file` is an OpenMM System, with its `state` and `pdb`.

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

FileContents read_openmm_input(const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
