// Keeps results that an attempt would otherwise overwrite, in a folder set-aside-<n> of the run directory.
#pragma once

#include <string>
#include <vector>

#include "runtime/os/files.hpp"

namespace perdure::engine {

inline constexpr const char* resolved_config_name = "resolved.toml";

// This file exists from before a new run's first output until its first checkpoint. Outputs without either it
// or a checkpoint belong to a run whose checkpoints were deleted, and must be kept.
inline constexpr const char* starting_marker_name = "starting";

// The files and folders of a run that hold or explain its results, except the checkpoints and the journal.
std::vector<std::string> result_names();

// These return a sentence for the user, or nothing if none of the names exists. A folder is used because the
// files of an H5MD trajectory find each other by name.
std::optional<std::string> move_aside(const files::Path& directory, const std::vector<std::string>& names);
std::optional<std::string> copy_results_aside(const files::Path& directory);

// For a run without a checkpoint: moves these aside and creates the marker, unless the marker exists.
std::optional<std::string> prepare_fresh_start(const files::Path& directory,
                                               const std::vector<std::string>& names);

}  // namespace perdure::engine
