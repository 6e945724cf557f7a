#pragma once

#include "runtime/attempt/injection.hpp"
#include "tools/engine/sweep/manifest.hpp"
#include "tools/engine/sweep/survey.hpp"

// Finds the mistakes of a sweep before it takes a place in a queue. Each is exit 2, and names its point.
namespace perdure {

// Reads the config of every set of values, but builds no system.
Manifest manifest_of(const Sweep& sweep);

// Checks the unsettled points as `perdure plan` would, each set of values once, and compares those whose
// config has changed with their checkpoints. If that finds one finished after all, its standing says so.
// Returns the most particles of any.
std::size_t check_points(const Sweep& sweep, std::vector<Prospect>& prospects, const files::Path& directory,
                         const std::vector<Injection>& injections);

}  // namespace perdure
