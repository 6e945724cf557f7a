#pragma once

#include <string>

#include "tools/sweep/sweep_status.hpp"

// What `perdure status` says of a sweep.
namespace perdure::engine {

// As for a run: only if every point has finished is it finished.
const char* state_of_sweep(const SweepStatus& status);

std::string sweep_table(const SweepStatus& status);
std::string sweep_json(const SweepStatus& status);

// A row for each set of values and each stage, over its finished replicas; or a row for each of those.
std::string sweep_csv(const SweepStatus& status, bool each_replica);

}  // namespace perdure::engine
