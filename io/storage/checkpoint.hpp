#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "io/storage/integrity.hpp"
#include "runtime/os/files.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

inline constexpr int checkpoint_format_version = 2;

// By name, which may hold slashes: the resolved config, the record of the physics, kernels' hashes.
using Texts = std::map<std::string, std::string>;

struct Checkpoint {
  Snapshot snapshot;
  double time = 0;
  Texts texts;
  Marks marks;

  // Filled by read_checkpoint.
  files::Path path;
  std::string digest;
  int numerics = numerics_version, format = checkpoint_format_version;
};

// Publishes the file durably, and returns the digest.
std::string write_checkpoint(const files::Path& path, const Checkpoint& checkpoint);

// Checks every byte first. Throws Damaged; a newer format is exit 66 too, but not Damaged; a failed read
// is 74.
Checkpoint read_checkpoint(const files::Path& path);

// About what a checkpoint of this state takes.
std::size_t checkpoint_bytes(const Snapshot& snapshot);

struct CheckpointFile {
  std::int64_t step;  // as its name says
  files::Path path;
};

files::Path checkpoint_folder(const files::Path& run_directory);
files::Path checkpoint_path(const files::Path& run_directory, std::int64_t step);

// Oldest first. Opens none of them; on a live run, one may be pruned at any time.
std::vector<CheckpointFile> list_checkpoints(const files::Path& run_directory);

// As above, and Damaged if the file holds another step than its name says.
Checkpoint read_checkpoint(const CheckpointFile& file);

}  // namespace perdure::engine
