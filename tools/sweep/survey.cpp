#include "tools/sweep/survey.hpp"

#include <algorithm>

#include "runtime/recovery/diagnosis.hpp"
#include "tools/run/run_status.hpp"
#include "tools/run/stored_config.hpp"
#include "tools/sweep/sweep_status.hpp"

namespace perdure::engine {
namespace {

using State = PointProgress::State;

// One death is taken for bad luck. A bug is proved in two more, and the loop allows five in a row.
constexpr int deaths_to_run_alone = 2, deaths_to_run_last = 4;

files::Path retry_path(const files::Path& run_directory) { return run_directory / "retry"; }

std::string retry_text(int attempts) { return fmt::format("after attempt {}\n", attempts); }

State state_of(const PointProgress& progress, const RunStatus& run, const files::Path& run_directory) {
  if (progress.is_running) return State::ready;
  if (!progress.config_differs) {
    if (progress.has_finished_before) return State::finished;
    const bool would_recur = progress.exit == Exit::unstable || progress.exit == Exit::bug;
    if (would_recur && files::read(retry_path(run_directory)) != retry_text(progress.attempts))
      return State::failed;
  }
  if (progress.deaths >= deaths_to_run_last) return State::keeps_dying;
  const std::optional<Replay> replay = replay_needed(run.history);
  const bool must_run_alone = progress.deaths >= deaths_to_run_alone || (replay && replay->check_kernels);
  return must_run_alone ? State::suspect : State::ready;
}

void read_progress(PointProgress& progress, const Sweep& sweep, const files::Path& run_directory) {
  const std::optional<RunStatus> run = read_brief_status(run_directory);
  if (!run) return;
  const History& history = run->history;
  progress.has_begun = true;
  progress.has_finished_before = run->state == "finished";
  progress.is_running = run->owner.has_value();
  progress.attempts = static_cast<int>(history.attempts.size());
  progress.deaths = deaths_without_progress(history);
  progress.steps_saved = std::max<std::int64_t>(run->checkpoint_step.value_or(0) - run->start_step, 0);
  progress.gpus_to_avoid = gpus_to_avoid(history);
  if (!history.attempts.empty()) {
    progress.was_killed = history.attempts.back().ending == Ending::none;
    progress.exit = static_cast<Exit>(history.attempts.back().exit.value_or(0));
  }
  progress.config_differs = config_differs(sweep.config_of(*progress.point), run_directory);
  progress.state = state_of(progress, *run, run_directory);
}

}  // namespace

std::vector<PointProgress> survey(const Sweep& sweep, const Points& points, const files::Path& directory) {
  std::vector<PointProgress> surveyed(points.size());
  visit_directories(points.size(), [&](std::size_t i) {
    surveyed[i] = {points[i]};
    try {
      read_progress(surveyed[i], sweep, directory / points[i]->name);
    } catch (const Failure&) {
      surveyed[i] = {points[i]};  // its attempt will say what is wrong, and the other points go on
    }
  });
  return surveyed;
}

std::int64_t progress_of(const std::vector<PointProgress>& surveyed) {
  constexpr std::int64_t most = INT64_MAX / (2 * sweep_points_max);
  std::int64_t total = 0;
  for (const PointProgress& progress : surveyed) {
    // Repeated kills more likely come from the point's use of memory than from the node.
    const bool is_set_aside = progress.state == State::keeps_dying && progress.was_killed;
    total += std::min(progress.steps_saved, most) + (progress.is_settled() || is_set_aside ? 1 : 0);
  }
  return total;
}

void allow_retry(PointProgress& progress, const files::Path& directory) {
  files::publish(retry_path(directory / progress.point->name), retry_text(progress.attempts));
  progress.state = State::ready;
}

}  // namespace perdure::engine
