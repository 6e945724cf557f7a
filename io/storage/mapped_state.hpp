#pragma once

#include "runtime/os/files.hpp"
#include "runtime/state/snapshot.hpp"

// A state in a temporary file, from which all ranks of a job plan and load. Each maps it, so the ranks of a
// host share one copy, which the system may drop from memory and read again.
namespace perdure::engine {

inline files::Path mapped_state_path(const files::Path& run_directory) {
  return run_directory / "ranks.state.draft";
}

void write_mapped_state(const files::Path& path, const Snapshot& state);
// The file must last until the state has been read.
Snapshot map_state(const files::Path& path);

}  // namespace perdure::engine
