#pragma once

#include <functional>
#include <vector>

#include "io/output/averages.hpp"
#include "runtime/os/failure.hpp"
#include "tools/sweep/sweep_status.hpp"

// The averages of a sweep's points, and what may be pooled of them.
namespace perdure::engine {

using Averages = std::vector<Average>;

// Told of a point whose results cannot be read, and which is left out. It is called in the catch block, on
// one thread at a time.
using LeftOut = std::function<void(const PointStatus&, const Failure&)>;

// For each point; empty unless it has finished.
std::vector<Averages> finished_averages(const SweepStatus& status, const LeftOut& left_out);

// The same, less each stage in which a replica only repeats an earlier one, as it does if nothing draws a
// random number. Exit 2, naming the key, if points differ in physics that is not swept.
std::vector<Averages> averages_to_pool(const SweepStatus& status, const LeftOut& left_out);

Average over_replicas(const std::vector<const Average*>& replicas);  // of one quantity and stage

}  // namespace perdure::engine
