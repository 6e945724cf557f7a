#pragma once

// The state and the history of a run, as `perdure status` and `perdure report` show them.

#include <optional>
#include <string>
#include <vector>

#include "runtime/os/files.hpp"
#include "runtime/recovery/history.hpp"

namespace perdure::engine {

struct FailureCount {
  std::string host, gpu, uuid;
  int failures = 0;
};

// Reading a status takes no lock and writes nothing.
struct RunStatus {
  std::string state;  // running, stopped, failed or finished
  std::int64_t start_step = 0, total_steps = 0;
  std::int64_t step = 0;  // of the newest checkpoint, or the last one heard of while running
  std::optional<std::int64_t> checkpoint_step;
  std::string digest;  // of that checkpoint
  std::optional<std::string> owner;
  History history;

  std::string_view ending_of(const PastAttempt& attempt) const;
  std::int64_t steps_lost_by(const PastAttempt& attempt) const;
  std::int64_t steps_lost() const;
  double seconds_lost_by(const PastAttempt& attempt) const;  // from its last checkpoint of use to its end
  std::vector<FailureCount> failures() const;                // by host and GPU, the worst first
  bool is_live(const PastAttempt& attempt) const;
  bool is_failure(const PastAttempt& attempt) const;
};

// Exit 2 if it is no run directory.
RunStatus read_status(const files::Path& directory);
// Quicker, and without the history's fingerprints. Nothing if no run has begun there.
std::optional<RunStatus> read_brief_status(const files::Path& directory);

std::string status_json(const RunStatus& status);

}  // namespace perdure::engine
