#pragma once

// Protects result files that the user has edited from being overwritten when a run resumes.

#include "io/config/config.hpp"
#include "io/storage/checkpoint.hpp"
#include "physics/simulation/simulation.hpp"
#include "runtime/recovery/history.hpp"

namespace perdure::engine {

// Whether the last attempt brought all files to its last checkpoint.
bool ended_in_order(const History& history);

// Where averages.csv or an analysis's file is not as the last attempt left it, keeps it as NAME.edited and
// makes it again. After a kill that cannot be told, since these files may lag behind the checkpoint.
void set_aside_edited_results(const files::Path& directory, const History& history,
                              const Checkpoint& checkpoint, const Config& config,
                              const Simulation& simulation, const std::vector<AnalysisTable>& tables);

}  // namespace perdure::engine
