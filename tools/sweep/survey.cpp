#include "tools/sweep/survey.hpp"

#include <algorithm>

#include "runtime/recovery/diagnosis.hpp"
#include "tools/run/run_status.hpp"
#include "tools/run/stored_config.hpp"
#include "tools/sweep/sweep_status.hpp"

namespace perdure::engine {
namespace {

using Standing = Prospect::Standing;

// One death is taken for bad luck. A bug is proved in two more, and the loop allows five in a row.
constexpr int deaths_of_a_suspect = 2, deaths_of_the_hopeless = 4;

files::Path retry_path(const files::Path& run_directory) { return run_directory / "retry"; }

std::string retry_text(int attempts) { return fmt::format("after attempt {}\n", attempts); }

Standing standing_of(const Prospect& prospect, const RunStatus& run, const files::Path& run_directory) {
  if (prospect.is_running) return Standing::ready;
  if (!prospect.config_differs) {
    if (prospect.has_finished_before) return Standing::finished;
    const bool would_recur = prospect.exit == Exit::unstable || prospect.exit == Exit::bug;
    if (would_recur && files::read(retry_path(run_directory)) != retry_text(prospect.attempts))
      return Standing::failed;
  }
  if (prospect.deaths >= deaths_of_the_hopeless) return Standing::hopeless;
  const std::optional<Replay> replay = replay_needed(run.history);
  const bool needs_solitude = prospect.deaths >= deaths_of_a_suspect || (replay && replay->check_kernels);
  return needs_solitude ? Standing::suspect : Standing::ready;
}

void look_into(Prospect& prospect, const Sweep& sweep, const files::Path& run_directory) {
  const std::optional<RunStatus> run = read_brief_status(run_directory);
  if (!run) return;
  const History& history = run->history;
  prospect.has_begun = true;
  prospect.has_finished_before = run->state == "finished";
  prospect.is_running = run->owner.has_value();
  prospect.attempts = static_cast<int>(history.attempts.size());
  prospect.deaths = deaths_without_progress(history);
  prospect.steps_saved = std::max<std::int64_t>(run->checkpoint_step.value_or(0) - run->start_step, 0);
  prospect.gpus_to_avoid = gpus_to_avoid(history);
  if (!history.attempts.empty()) {
    prospect.was_killed = history.attempts.back().ending == Ending::none;
    prospect.exit = static_cast<Exit>(history.attempts.back().exit.value_or(0));
  }
  prospect.config_differs = config_differs(sweep.config_of(*prospect.point), run_directory);
  prospect.standing = standing_of(prospect, *run, run_directory);
}

}  // namespace

std::vector<Prospect> survey(const Sweep& sweep, const Points& points, const files::Path& directory) {
  std::vector<Prospect> prospects(points.size());
  visit_directories(points.size(), [&](std::size_t i) {
    prospects[i] = {points[i]};
    try {
      look_into(prospects[i], sweep, directory / points[i]->name);
    } catch (const Failure&) {
      prospects[i] = {points[i]};  // its attempt will say what is wrong, and the other points go on
    }
  });
  return prospects;
}

std::int64_t progress_of(const std::vector<Prospect>& prospects) {
  constexpr std::int64_t most = INT64_MAX / (2 * sweep_points_max);
  std::int64_t progress = 0;
  for (const Prospect& prospect : prospects) {
    // A kill is more likely the point's doing, by its memory, than the node's.
    const bool is_set_aside = prospect.standing == Standing::hopeless && prospect.was_killed;
    progress += std::min(prospect.steps_saved, most) + (prospect.is_settled() || is_set_aside ? 1 : 0);
  }
  return progress;
}

void allow_retry(Prospect& prospect, const files::Path& directory) {
  files::publish(retry_path(directory / prospect.point->name), retry_text(prospect.attempts));
  prospect.standing = Standing::ready;
}

}  // namespace perdure::engine
