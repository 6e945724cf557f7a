#include <algorithm>
#include <cstdio>

#include "io/config/toml.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/os/warnings.hpp"
#include "runtime/recovery/journal.hpp"
#include "runtime/recovery/process_fault_handler.hpp"
#include "tools/commands/argv_builder.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/run/run_options.hpp"
#include "tools/sweep/dropped_overrides.hpp"
#include "tools/sweep/ineffective_keys.hpp"
#include "tools/sweep/ineffective_seeds.hpp"
#include "tools/sweep/preflight.hpp"
#include "tools/sweep/ranks.hpp"
#include "tools/sweep/slurm_array.hpp"
#include "tools/sweep/supervisor.hpp"
#include "tools/sweep/worker.hpp"

namespace perdure::engine {
namespace {

// By default a task has as many points as keep a GPU busy, and as it is given cores for.
constexpr std::size_t particles_of_a_task = 1 << 18, small_points_of_a_task = 8;

void require_within(const char* option, std::optional<std::int64_t> value, std::int64_t most) {
  if (value && (*value < 1 || *value > most)) fail(Exit::bad_input, "{} must be from 1 to {}", option, most);
}

const char* listed_state(const PointProgress& progress) {
  if (progress.is_running) return "running";
  if (progress.is_settled()) return progress.state == PointProgress::State::failed ? "failed" : "finished";
  return progress.has_begun ? "unfinished" : "pending";
}

class SweepCommand final : public Command {
 public:
  void declare(Options& options) override {
    config_.declare_without_point(options);
    options.option("--dir", "DIR", directory_,
                   "The sweep's directory (default: the config's name with .sweep)");
    options.flag("--list", list_, "Check the points and list them; write nothing");
    options.flag("--submit", submit_,
                 "Submit the unfinished points as a Slurm array, instead of running them here");
    options.flag("--retry-failed", retry_failed_, "Try the points again that blew up or met a bug");
    declare_choice(options);
    options.option("--share", "I/N", share_,
                   "Take every Nth point from the Ith (default: by the rank under srun or mpirun)");
    options.option("--ranks", "N", ranks_,
                   "How many ranks were started, if the launcher does not say, as PALS");
    declare_work(options);
    options.repeated("--sbatch", "OPTION", array_.sbatch_options,
                     "Pass an option to sbatch: --sbatch=--time=12:00:00");
    options.option("--points-per-task", "N", points_per_task_,
                   "Points for each task of the array (default: by their size)");
    options.option("--tasks-at-once", "N", array_.tasks_at_once,
                   "Let Slurm run at most this many tasks at a time");
    options.option("--template", "FILE", template_, "Make the job script from your own copy of slurm.sh");
    options.flag("--dry-run", array_.dry_run,
                 "With --submit: write the job script, and only print the sbatch command");
    options.option("--max-retries", "N", max_retries_,
                   "Give up after N restarts in a row without progress (default: 5)");
    options.flag("--once", once_, "Run in this process, and restart nothing: for a loop");
    options.flag("--print-progress", print_progress_,
                 "Print a number that grows as the points advance: for a loop");
  }

  Exit run() override {
    if (!list_ && !submit_) prepare_process();
    drop_repeated_warnings();
    check_options();
    WorkOrder order{checked_directory(), run_.request(), at_once_};
    stored_ = read_stored_sweep(order.directory);
    Sweep sweep(config_.path, config_.overrides, config_.folder());
    if (stored_.has_old_defaults) sweep.keep_old_defaults();
    order.request.config_path = config_.path;
    order.request.overrides = config_.overrides;
    order.request.has_old_defaults = stored_.has_old_defaults;
    order.injected = matching(all_points(sweep), inject_into_, "--inject-into");
    const std::optional<Share> rank =
        share_.empty() && !list_ && !submit_ ? share_of_rank(ranks_) : std::nullopt;
    const Points chosen =
        matching(only_from_.empty() ? all_points(sweep) : points_in_file(sweep, only_from_), only_, "--only");
    const Share share = share_.empty() ? rank.value_or(Share()) : parse_share(share_);
    const Points points = points_in_share(chosen, share);
    if (print_progress_) {
      std::puts(std::to_string(progress_of(survey(sweep, points, order.directory))).c_str());
      return Exit::finished;
    }
    if (list_) return list(sweep, points, order);
    if (submit_) return submit(sweep, points, order);
    return rank ? run_as_rank(sweep, chosen, share, order) : run_here(sweep, chosen, share, order);
  }

 private:
  void declare_choice(Options& options) {
    options.repeated("--only", "PATTERN", only_,
                     "Take only the points whose name matches, such as '*replica=0'");
    options.option("--only-from", "FILE", only_from_,
                   "Take only the points that this file names, a line each");
  }

  void declare_work(Options& options) {
    options.option("--at-once", "N", at_once_,
                   "Run at most this many points at a time (default: one for each core)");
    run_.declare(options);
    options.repeated("--inject-into", "PATTERN", inject_into_,
                     "Rehearse faults only in the points whose name matches");
  }

  void check_options() const {
    if (list_ + submit_ + (once_ || print_progress_) > 1)
      fail(Exit::bad_input, "choose one of --list, --submit and --once");
    if (retry_failed_ && (once_ || list_))
      fail(Exit::bad_input, "--retry-failed is for running or submitting by \"perdure sweep\"");
    const bool shapes_array = !array_.sbatch_options.empty() || points_per_task_ || array_.tasks_at_once ||
                              !template_.empty() || array_.dry_run;
    if (shapes_array && !submit_)
      fail(Exit::bad_input,
           "--sbatch, --points-per-task, --tasks-at-once, --template and --dry-run need --submit");
    for (const std::string& option : array_.sbatch_options) {
      if (!option.starts_with('-'))
        fail(Exit::bad_input, "--sbatch takes a whole option, as in --sbatch=--partition=gpu, not {}",
             in_quotes(option));
      if (option.starts_with("--ar") || option.starts_with("-a"))
        fail(Exit::bad_input,
             "the sweep chooses the array's indices; see --points-per-task and --tasks-at-once");
    }
    if (ranks_ && (list_ || submit_ || !share_.empty()))
      fail(Exit::bad_input, "--ranks does not go with --list, --submit or --share");
    require_within("--ranks", ranks_, sweep_points_max);
    require_within("--at-once", at_once_, ProcessFaultHandler::handlers_max);
    require_within("--points-per-task", points_per_task_, sweep_points_max);
    require_within("--tasks-at-once", array_.tasks_at_once, sweep_points_max);
    require_within("--max-retries", max_retries_, 999'999'999);
  }

  files::Path checked_directory() const {
    const files::Path directory =
        directory_.empty() ? files::Path(config_.path).stem().string() + ".sweep" : directory_;
    if (std::error_code unknown; std::filesystem::is_regular_file(directory, unknown) ||
                                 std::filesystem::exists(journal_path(directory), unknown)) {
      fail(Exit::bad_input, "{} is a file or a single run's directory; choose another --dir",
           directory.string());
    }
    return directory;
  }

  // What a process that works needs, wherever it is started.
  Words loop_options(const files::Path& directory) {
    ArgvBuilder argv;
    argv.words = {"--engine=" + own_program(), "--dir=" + directory.string()};
    ConfigOptions config = config_;
    if (submit_ || !config.given_folder.empty()) {
      const std::string folder = config.folder();
      config.given_folder =
          folder.empty() ? std::filesystem::current_path() : std::filesystem::absolute(folder);
    }
    if (max_retries_) argv.words.push_back(fmt::format("--max-retries={}", *max_retries_));
    config.declare_without_point(argv);
    declare_work(argv);
    if (!submit_) declare_choice(argv);
    return argv.words;
  }

  // What concerns the sweep as a whole, whichever points are chosen.
  void check_whole(const Sweep& sweep, const std::vector<PointProgress>& surveyed,
                   const WorkOrder& order) const {
    const bool has_changed = stored_.config != sweep.resolved();
    if (has_changed) {
      refuse_ineffective_keys(sweep);
      refuse_ineffective_seeds(sweep, order.request.device.threads.most);
    }
    if (!list_ && !order.request.accept_config_change)
      refuse_dropped_overrides(order.directory, stored_, config_.path, config_.overrides);
    require_one_physics(sweep, surveyed, order, has_changed);
  }

  void publish(Manifest manifest, const Sweep& sweep, const files::Path& directory) {
    manifest.has_old_defaults = stored_.has_old_defaults;
    manifest.overrides = config_.overrides;
    publish_manifest(directory, manifest, sweep.resolved());
    stored_ = {manifest.has_old_defaults, manifest.overrides, sweep.resolved()};
  }

  Exit work(const Sweep& sweep, const Points& points, const WorkOrder& order) {
    const std::vector<PointProgress> surveyed = survey(sweep, points, order.directory);
    // A task of an array has the config as it was submitted, and the sweep may have grown since.
    if (only_from_.empty() || !is_sweep_directory(order.directory)) {
      Manifest manifest = manifest_of(sweep);
      if (stored_.config != sweep.resolved()) check_whole(sweep, surveyed, order);
      publish(std::move(manifest), sweep, order.directory);
    }
    return run_points(sweep, surveyed, order);
  }

  Exit list(const Sweep& sweep, const Points& points, const WorkOrder& order) const {
    manifest_of(sweep);
    std::vector<PointProgress> surveyed = survey(sweep, points, order.directory);
    check_points(sweep, surveyed, order);
    check_whole(sweep, surveyed, order);
    std::size_t width = 4;
    for (const SweepPoint* point : points) width = std::max(width, point->name.size());
    std::puts(fmt::format("{:>6}  {:<{}}  {:>15}  state", "number", "name", width, "seed").c_str());
    for (const PointProgress& progress : surveyed) {
      std::puts(fmt::format("{:>6}  {:<{}}  {:>15}  {}", progress.point - sweep.points().data(),
                            progress.point->name, width, progress.point->seed, listed_state(progress))
                    .c_str());
    }
    return Exit::finished;
  }

  // Checks everything, and only then makes the directory. Sets `particles_`.
  std::vector<PointProgress> begin(const Sweep& sweep, const Points& points, const WorkOrder& order) {
    const Manifest manifest = manifest_of(sweep);
    std::vector<PointProgress> surveyed = survey(sweep, points, order.directory);
    particles_ = check_points(sweep, surveyed, order);
    check_whole(sweep, surveyed, order);
    publish(manifest, sweep, order.directory);
    std::size_t failed = 0;
    for (PointProgress& progress : surveyed) {
      if (progress.state != PointProgress::State::failed) continue;
      retry_failed_ ? allow_retry(progress, order.directory) : void(++failed);
    }
    if (failed > 0) say(fmt::format("leaving out {}; see --retry-failed", count_of(failed, "failed point")));
    return surveyed;
  }

  Exit submit(const Sweep& sweep, const Points& points, const WorkOrder& order) {
    array_.loop = find_loop();
    array_.config_text = read_config_text(config_.path);
    if (!template_.empty()) array_.script_template = read_config_text(template_);
    Points unfinished;
    for (const PointProgress& progress : begin(sweep, points, order)) {
      if (!progress.is_settled() && !progress.is_running) unfinished.push_back(progress.point);
    }
    array_.directory = std::filesystem::canonical(order.directory);
    array_.loop_options = loop_options(array_.directory);
    array_.on_cpu = order.request.device.kind == DeviceRequest::Kind::cpu;
    const std::size_t fitting = array_.on_cpu || particles_ == 0 ? 1 : particles_of_a_task / particles_;
    array_.points_per_task =
        points_per_task_.value_or(std::clamp<std::size_t>(fitting, 1, small_points_of_a_task));
    submit_array(unfinished, array_);
    return Exit::finished;
  }

  Exit run_here(const Sweep& sweep, const Points& chosen, Share share, const WorkOrder& order) {
    if (once_) return work(sweep, points_in_share(chosen, share), order);
    Words command{find_loop(), "--sweep", (config_.path.starts_with('-') ? "./" : "") + config_.path,
                  fmt::format("--share={}/{}", share.index, share.count)};
    append(command, loop_options(order.directory));
    begin(sweep, points_in_share(chosen, share), order);
    if (order.request.deadline)
      setenv("PERDURE_DEADLINE", fmt::format("{:.3f}", *order.request.deadline).c_str(), 1);
    return supervise(command);
  }

  // The launcher's exit code is 0 only if all that was chosen has finished, whichever ranks came.
  Exit run_as_rank(const Sweep& sweep, const Points& chosen, Share share, const WorkOrder& order) {
    Rank rank(order.directory, share);
    Exit exit = Exit::bug;
    bool is_able = false;
    try {
      exit = run_here(sweep, chosen, share, order);
      is_able = exit == Exit::finished || exit == Exit::unstable || exit == Exit::bug;
    } catch (...) {
      const Failure failure = current_failure();
      complain("error", failure.what());
      exit = failure.code();
    }
    if (!rank.wait_for_the_others(is_able)) return exit;
    const auto unfinished = std::ranges::count_if(
        survey(sweep, chosen, order.directory),
        [](const PointProgress& progress) { return progress.state != PointProgress::State::finished; });
    if (unfinished == 0) return exit;
    const std::optional<double>& deadline = order.request.deadline;
    if (stop_signal() != 0 || (deadline && seconds_since_epoch() >= *deadline)) return Exit::stopped;
    say(fmt::format("no rank is at work, so rank {} takes the {} that may be unfinished", share.index,
                    count_of(unfinished, "point")));
    return run_here(sweep, chosen, Share(), order);
  }

  ConfigOptions config_;
  RunOptions run_;
  ArrayRequest array_;
  StoredSweep stored_;
  std::string directory_, only_from_, share_, template_;
  std::vector<std::string> only_, inject_into_;
  std::optional<std::int64_t> at_once_, points_per_task_, max_retries_, ranks_;
  bool list_ = false, submit_ = false, retry_failed_ = false, once_ = false, print_progress_ = false;
  std::size_t particles_ = 0;
};

const Registered<SweepCommand> sweep_command(
    Topic::running, "sweep", "List the points of a [sweep], run them here, or submit them to Slurm");

}  // namespace
}  // namespace perdure::engine
