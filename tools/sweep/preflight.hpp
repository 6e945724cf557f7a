#pragma once

#include "io/sweep/manifest.hpp"
#include "tools/sweep/worker.hpp"

// Finds the mistakes in a sweep before any point runs or waits in a queue. Each is exit 2, and names its
// point.
namespace perdure::engine {

// Reads the config of every set of values, but builds no system.
Manifest manifest_of(const Sweep& sweep);

// Exit 2 if the points to be run would have other physics than those that have begun, chosen or not. A
// changed config is compared with all of them. Otherwise only an input file or a kernel can differ, and one
// replica of each set tells.
void require_one_physics(const Sweep& sweep, const std::vector<PointProgress>& surveyed,
                         const WorkOrder& order, bool config_has_changed);

// Checks the unsettled points as `perdure plan` would, each set of values once, and compares those whose
// config has changed with their checkpoints. If that finds one finished after all, its state says so.
// Returns the most particles of any.
std::size_t check_points(const Sweep& sweep, std::vector<PointProgress>& surveyed, const WorkOrder& order);

}  // namespace perdure::engine
