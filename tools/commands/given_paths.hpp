#pragma once

#include "runtime/os/files.hpp"

// Checks of the paths on a command line, each with exit 2.
namespace perdure::engine {

// That of a run or a sweep.
void require_directory(const files::Path& path);

// For the commands that take one run.
void refuse_sweep_directory(const files::Path& path);

}  // namespace perdure::engine
