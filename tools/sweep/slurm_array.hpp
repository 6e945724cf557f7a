#pragma once

// Submits a sweep's points as a Slurm job array.

#include <optional>
#include <string>

#include "runtime/os/files.hpp"
#include "tools/commands/shell.hpp"
#include "tools/sweep/share.hpp"

namespace perdure::engine {

extern const char* const slurm_template;  // tools/templates/slurm.sh

struct ArrayRequest {
  files::Path directory;  // the sweep's, absolute
  std::string config_text;
  std::string script_template = slurm_template;
  std::string loop;
  Words loop_options;  // all but the config and the choice of points
  Words sbatch_options;
  std::size_t points_per_task = 1;  // raised if the array would be too large
  std::optional<std::int64_t> tasks_at_once;
  bool on_cpu = false, dry_run = false;
};

// Writes DIR/jobs/N/ and submits it, for those of the points that no task in the queue has already.
void submit_array(Points points, const ArrayRequest& request);

}  // namespace perdure::engine
