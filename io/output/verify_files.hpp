#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/os/files.hpp"

namespace perdure::engine {

struct FileReport {
  files::Path path;
  bool sound = true;
  std::string detail;  // "step 100, digest ...", "21 rows"; or a sentence on the damage
  std::optional<std::int64_t> checkpoint_step;  // for a checkpoint
  bool checked = true;                          // else `detail` says why not
};

// Reads every checkpoint, oldest first, then the thermo log and the trajectory as far as the newest sound
// checkpoint covers them. Changes nothing, and may be used on a live run. A failed read is exit 74.
std::vector<FileReport> verify_files(const files::Path& run_directory);

}  // namespace perdure::engine
