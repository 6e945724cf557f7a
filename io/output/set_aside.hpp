// Keeps results that an attempt would otherwise overwrite, in a folder set-aside-<n> of the run directory.
#pragma once

#include <string>
#include <vector>

#include "runtime/os/files.hpp"

namespace perdure::engine {

inline constexpr const char* resolved_config_name = "resolved.toml";

// This file is there from before a new run's first output until its first checkpoint. It tells outputs that
// hold only the start from those whose checkpoints were deleted.
inline constexpr const char* starting_marker_name = "starting";

// Of everything in a run directory that holds or explains results, but for the checkpoints and the journal.
std::vector<std::string> result_names();

// These return a sentence for the user, or nothing if none of the names exists. A folder is used because the
// files of an H5MD trajectory find each other by name.
std::optional<std::string> move_aside(const files::Path& directory, const std::vector<std::string>& names);
std::optional<std::string> copy_results_aside(const files::Path& directory);

// For a run without a checkpoint: moves these aside and leaves the marker, unless the marker is there.
std::optional<std::string> prepare_fresh_start(const files::Path& directory,
                                               const std::vector<std::string>& names);

}  // namespace perdure::engine
