#pragma once

namespace perdure::engine {

// The exit codes are a promise to scripts: see docs/faults.md.
enum class Exit {
  finished = 0,
  bad_input = 2,
  unstable = 65,
  no_usable_checkpoint = 66,
  gpu_unavailable = 69,
  bug = 70,
  does_not_fit = 71,
  directory_owned = 73,
  io_failed = 74,
  stopped = 75,
  sticky = 80,
  hang = 81,
  capacity = 82,
};

}  // namespace perdure::engine
