#pragma once

// The state of every point of a sweep, read from its directory.

#include <functional>
#include <string>
#include <vector>

#include "io/sweep/manifest.hpp"

namespace perdure::engine {

// A point's state in brief. read_status(directory) gives the whole history of one that is not `pending`.
struct PointStatus : ListedPoint {
  files::Path directory;
  std::string state = "pending";  // or a run's: running, stopped, failed, finished
  std::int64_t step = 0;
  std::string digest;  // of the newest checkpoint
  int attempts = 0, faults = 0;
  std::int64_t steps_lost = 0;
  // Of the last attempt: "unstable", "killed" and so on, or "unreadable" if the directory cannot be read.
  std::string ending, message;
  std::optional<int> exit;

  double share_done() const;  // from 0 to 1
};

struct SweepStatus {
  std::vector<SweepParameter> parameters;
  std::vector<PointStatus> points;
};

// Takes no lock and writes nothing. Exit 2 unless is_sweep_directory.
SweepStatus read_sweep_status(const files::Path& directory);

// Calls `visit` for each index below `count`, on several threads: a cluster's file system answers slowly.
void visit_directories(std::size_t count, const std::function<void(std::size_t)>& visit);

}  // namespace perdure::engine
