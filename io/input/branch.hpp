#pragma once

// Starts a new run, a branch, from a checkpoint of another run, its parent.

#include "io/config/config.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// The checkpoint's system, with the per-particle state that the user's integrators in this config declare.
// A config whose start_step is the checkpoint's step continues that run's noise; any other gets new noise.
FileContents read_branch_point(const Config& config, const Setting& file);

// A number that is mixed into the seed, to give a branch its own noise. It is never 0. It is a hash of the
// system's state, so it differs from that of each run that led there.
std::uint64_t new_salt(const FileContents& contents);

}  // namespace perdure::engine
