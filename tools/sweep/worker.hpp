#pragma once

// Runs a sweep's points inside this process, several at a time.

#include <optional>

#include "tools/run/run_request.hpp"
#include "tools/sweep/survey.hpp"

namespace perdure::engine {

struct WorkOrder {
  files::Path directory;
  RunRequest request;          // without a config or a directory
  std::optional<int> at_once;  // the default suits the device
  Points injected;             // those that get the request's injected faults, in the sweep's order
};

// Makes an attempt at each of these points, as `perdure run` does at one run. A point that fails does not
// stop the others. A fault that ends the process is written into the journal of each point that is under way.
// Returns 75 if it was stopped, else the code of a failure that a restart may mend, else that of any.
Exit run_points(const Sweep& sweep, const std::vector<PointProgress>& surveyed, const WorkOrder& order);

}  // namespace perdure::engine
