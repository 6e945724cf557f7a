#pragma once

#include <optional>

#include "tools/run/run_request.hpp"
#include "tools/sweep/survey.hpp"

namespace perdure::engine {

struct WorkOrder {
  files::Path directory;
  RunRequest request;          // without a config or a directory
  std::optional<int> at_once;  // the default suits the device
  Points injected;             // those that the request's injections strike, in the sweep's order
};

// One go at these points in this process, as `perdure run` is one go at a run. A point that fails does not
// stop the others; what ends the process is told in the journal of each that is under way.
// Returns 75 if it was stopped, else the code of a failure that a restart may mend, else that of any.
Exit work_through(const Sweep& sweep, const std::vector<Prospect>& prospects, const WorkOrder& order);

}  // namespace perdure::engine
