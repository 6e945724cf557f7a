#pragma once

// Reads the checkpoints and trajectories of a run as input, for a new run or an export.

#include "io/formats/readers.hpp"
#include "io/storage/checkpoint.hpp"

namespace perdure::engine {

FileContents contents_of(const Checkpoint& checkpoint);

// Warns of the damaged ones that it passes over.
std::optional<Checkpoint> newest_intact_checkpoint(const files::Path& directory);

// A GSD or H5MD file. One that lies in its run's directory is first checked against the newest checkpoint,
// which also supplies what the format lacks: units, boundaries, topology, labels and forces.
std::unique_ptr<FrameSource> open_frames(const files::Path& path, FileFormat format);

}  // namespace perdure::engine
