#pragma once

#include "runtime/os/files.hpp"

// Checks of the directories that a command is given. Each fails with exit 2.
namespace perdure::engine {

// The directory may be a run's or a sweep's.
void require_directory(const files::Path& path);

// This is for the commands that take a single run.
void refuse_sweep_directory(const files::Path& path);

}  // namespace perdure::engine
