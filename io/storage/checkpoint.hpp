#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/failure.hpp"
#include "runtime/files.hpp"
#include "runtime/snapshot.hpp"

namespace perdure {

inline constexpr int checkpoint_format_version = 1;

// By name, which may hold slashes: the resolved config, the record of the physics, kernels' hashes.
using Texts = std::map<std::string, std::string>;

// How far the thermo log and the trajectory had got, by name: counts, lengths and hashes.
using Marks = std::map<std::string, std::uint64_t>;

struct Checkpoint {
  Snapshot snapshot;
  double time = 0;
  Texts texts;
  Marks marks;

  // Filled by read_checkpoint.
  files::Path path;
  std::string digest;
  int numerics = numerics_version;
};

// The file is not as it was written. Exit 66.
struct Damaged : Failure {
  Damaged(const files::Path& path, std::string_view why)
      : Failure(Exit::no_usable_checkpoint, fmt::format("{} is damaged: {}", path.string(), why)) {}
};

// Publishes the file durably, and returns the digest. HDF5 is used by one thread at a time, by a lock within.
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

}  // namespace perdure
