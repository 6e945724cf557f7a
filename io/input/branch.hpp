#pragma once

#include "io/config/config.hpp"
#include "io/formats/file_contents.hpp"

// What a run takes over from the run that its system comes from.
namespace perdure::engine {

// The checkpoint's system, with the per-particle state that the user's integrators in this config declare.
// A config whose start_step is the checkpoint's step goes on with that run's noise; any other gets its own.
FileContents read_branch_point(const Config& config, const Setting& file);

// Never 0. It follows from the system's state, so it differs from that of each run that led there.
std::uint64_t new_salt(const FileContents& contents);

}  // namespace perdure::engine
