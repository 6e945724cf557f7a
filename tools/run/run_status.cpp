#include "tools/run/run_status.hpp"

#include <algorithm>

#include "io/storage/checkpoint.hpp"
#include "runtime/os/directory_lock.hpp"
#include "runtime/recovery/journal.hpp"
#include "tools/commands/given_paths.hpp"
#include "tools/run/provenance.hpp"

namespace perdure::engine {
namespace {

// The journal usually knows the newest checkpoint; one that it missed, by a kill or a power cut, is read.
void find_newest_checkpoint(RunStatus& status, const files::Path& directory) {
  const History& history = status.history;
  const std::vector<CheckpointFile> files = list_checkpoints(directory);
  for (auto file = files.rbegin(); file != files.rend() && !status.checkpoint_step; ++file) {
    if (status.owner || file->step == history.checkpoint_step) {
      status.checkpoint_step = history.checkpoint_step;
      status.digest = history.digest;
      return;
    }
    try {
      const Checkpoint checkpoint = read_checkpoint(*file);
      status.checkpoint_step = file->step;
      status.digest = checkpoint.digest;
      if (!history.attempts.empty()) continue;
      status.start_step = configured_step(checkpoint, "start_step");
      status.total_steps = configured_step(checkpoint, "total_steps");
    } catch (const Damaged& damaged) {
      status.history.notes.emplace_back(damaged.what());
    }
  }
}

std::string state_of(const RunStatus& status) {
  if (status.owner) return "running";
  const bool at_end = status.checkpoint_step == status.total_steps;
  if (status.history.attempts.empty())
    return at_end ? "finished" : status.checkpoint_step ? "stopped" : "failed";
  const Ending ending = status.history.attempts.back().ending;
  if (ending == Ending::finished) return at_end ? "finished" : "stopped";
  return ending == Ending::stopped ? "stopped" : "failed";
}

RunStatus gather_status(const files::Path& directory, History (*read)(const std::string&)) {
  RunStatus status;
  status.owner = DirectoryLock::owner(directory);
  status.history = read(journal_path(directory));
  // An attempt may have begun since, and must not be taken for a killed one.
  if (!status.owner) status.owner = DirectoryLock::owner(directory);
  const std::vector<PastAttempt>& attempts = status.history.attempts;
  status.start_step = status.history.start_step;
  if (!attempts.empty()) status.total_steps = attempts.back().final_step;
  find_newest_checkpoint(status, directory);
  status.step = status.checkpoint_step.value_or(status.start_step);
  if (status.owner && !attempts.empty()) status.step = attempts.back().reached;
  status.state = state_of(status);
  return status;
}

bool has_begun(const RunStatus& status) { return !status.history.attempts.empty() || status.checkpoint_step; }

}  // namespace

RunStatus read_status(const files::Path& directory) {
  require_directory(directory);
  RunStatus status = gather_status(directory, read_history);
  if (!has_begun(status) && !files::exists(directory / "lock")) {
    fail(Exit::bad_input, "{} is no run directory: it has no journal and no checkpoint", directory.string());
  }
  return status;
}

std::optional<RunStatus> read_brief_status(const files::Path& directory) {
  if (!files::exists(directory)) return std::nullopt;
  RunStatus status = gather_status(directory, skim_history);
  if (!has_begun(status) && !status.owner) return std::nullopt;
  return status;
}

bool RunStatus::is_live(const PastAttempt& attempt) const {
  return owner && &attempt == &history.attempts.back() && attempt.ending == Ending::none;
}

std::string_view RunStatus::ending_of(const PastAttempt& attempt) const {
  return is_live(attempt) ? "running" : name_of(attempt.ending);
}

std::int64_t RunStatus::steps_lost_by(const PastAttempt& attempt) const {
  return is_live(attempt) ? 0 : attempt.steps_lost();
}

std::int64_t RunStatus::steps_lost() const {
  std::int64_t lost = 0;
  for (const PastAttempt& attempt : history.attempts) lost += steps_lost_by(attempt);
  return lost;
}

double RunStatus::seconds_lost_by(const PastAttempt& attempt) const {
  const bool lost_any = is_failure(attempt) || steps_lost_by(attempt) > 0;
  return lost_any ? std::max(attempt.last_seen - attempt.saved_at, 0.0) : 0;
}

bool RunStatus::is_failure(const PastAttempt& attempt) const {
  const bool orderly = attempt.ending == Ending::finished || attempt.ending == Ending::stopped ||
                       attempt.ending == Ending::capacity || is_live(attempt);
  return !orderly || attempt.outvoted;
}

std::vector<FailureCount> RunStatus::failures() const {
  std::vector<FailureCount> counts;
  for (const PastAttempt& attempt : history.attempts) {
    if (!is_failure(attempt) || !attempt.knows_place()) continue;
    auto count = std::ranges::find_if(counts, [&](const FailureCount& known) {
      return known.host == attempt.host && known.gpu == attempt.device.name &&
             known.uuid == attempt.device.uuid;
    });
    if (count == counts.end())
      count = counts.insert(count, {attempt.host, attempt.device.name, attempt.device.uuid});
    ++count->failures;
  }
  std::ranges::stable_sort(counts, std::greater(), &FailureCount::failures);
  return counts;
}

}  // namespace perdure::engine
