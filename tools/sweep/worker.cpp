#include "tools/sweep/worker.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <thread>

#include "runtime/os/console.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/signals.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/run/attempt.hpp"
#include "tools/run/run_options.hpp"
#include "tools/sweep/memory_budget.hpp"

namespace perdure::engine {
namespace {

constexpr int at_once_on_a_gpu = 64;
constexpr std::size_t particles_that_fill_a_gpu = 1 << 20;
constexpr int failed_writes_max = 4;                    // in a row; then it is the disk, and not those points
constexpr double seconds_per_queued_checkpoint = 0.05;  // the last checkpoints are written one after another

bool is_worth_a_restart(Exit exit) { return exit == Exit::gpu_unavailable || exit == Exit::io_failed; }

// Each point keeps several files open, and streams beyond the driver's connections wait for each other.
void raise_process_limits() {
  if (rlimit open_files{}; getrlimit(RLIMIT_NOFILE, &open_files) == 0) {
    open_files.rlim_cur = open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &open_files);
  }
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
}

class Worker {
 public:
  Worker(const Sweep& sweep, const WorkOrder& order, const std::vector<PointProgress>& surveyed)
      : sweep_(sweep),
        order_(order),
        surveyed_(surveyed),
        device_(order.request.device),
        on_gpu_(wants_gpu(device_)),
        // A point's thread polls its GPU, and so wants a core as one on the CPU does.
        at_once_(order.at_once.value_or(
            std::min(device_.threads.most, on_gpu_ ? at_once_on_a_gpu : ProcessFaultHandler::handlers_max))),
        budget_(on_gpu_, MemoryBudget::capacity_here(on_gpu_ && !order.at_once ? particles_that_fill_a_gpu
                                                                               : SIZE_MAX)) {
    for (const PointProgress& progress : surveyed) {
      if (progress.is_settled()) {
        outcomes_[progress.point] =
            progress.state == PointProgress::State::failed ? progress.exit : Exit::finished;
      } else {
        device_.avoid.insert(device_.avoid.end(), progress.gpus_to_avoid.begin(),
                             progress.gpus_to_avoid.end());
      }
    }
  }

  Exit run() {
    const std::size_t left = surveyed_.size() - outcomes_.size();
    if (left > 0)
      say(fmt::format("{} of {} points to run, in {}", left, surveyed_.size(),
                      printable(order_.directory.string())));
    try_alone(points_in_state(PointProgress::State::suspect), left);
    run_together(points_left(false));
    const Points keeps_dying = points_in_state(PointProgress::State::keeps_dying);
    try_alone(keeps_dying, keeps_dying.size());
    run_together(points_left(true));
    return sum_up();
  }

 private:
  // Suspects with the most deaths come first, so that one is settled before the next is tried. Points that
  // keep dying take turns.
  Points points_in_state(PointProgress::State state) const {
    std::vector<PointProgress> chosen = surveyed_;
    std::erase_if(chosen, [&](const PointProgress& progress) { return progress.state != state; });
    std::ranges::stable_sort(chosen, {}, [&](const PointProgress& progress) {
      return state == PointProgress::State::suspect ? -progress.deaths : progress.deaths;
    });
    Points points;
    for (const PointProgress& progress : chosen) points.push_back(progress.point);
    return points;
  }

  Points points_left(bool keeps_dying) const {
    Points points;
    for (const PointProgress& progress : surveyed_) {
      if ((progress.state == PointProgress::State::keeps_dying) == keeps_dying &&
          !outcomes_.contains(progress.point))
        points.push_back(progress.point);
    }
    return points;
  }

  // If points share the process at all, each runs alone only until it has passed the steps of its faults.
  void try_alone(const Points& points, std::size_t among) {
    for (const SweepPoint* point : points) run_point(*point, 1, at_once_ > 1 && among > 1);
  }

  void run_together(const Points& points) {
    const int count = std::min(at_once_, static_cast<int>(points.size()));
    std::atomic<std::size_t> next = 0;
    const auto take_points = [&] {
      watch_stack_of_thread();
      for (std::size_t i = next++; i < points.size(); i = next++) run_point(*points[i], count, false);
    };
    std::vector<std::jthread> threads;
    try {
      while (std::ssize(threads) + 1 < count) threads.emplace_back(take_points);
    } catch (const std::system_error& error) {
      warn(fmt::format("only {} points run at once, since the host refused a thread: {}", threads.size() + 1,
                       error.what()));
    }
    take_points();
  }

  RunRequest request_for(const SweepPoint& point, int among) const {
    RunRequest request =
        request_for_run(order_.request, sweep_.config_of(point), order_.directory / point.name);
    request.device = device_;
    request.device.threads.most = std::max(device_.threads.most / among, 1);
    if (request.deadline) *request.deadline -= seconds_per_queued_checkpoint * (among - 1);
    if (!std::ranges::binary_search(order_.injected, &point)) request.injections.clear();
    return request;
  }

  Exit attempt(RunRequest& request) {
    std::optional<DirectoryLock> lock;
    if (files::exists(request.directory))
      lock.emplace(request.directory);  // a wait here holds up no other point
    for (int neighbors_needed = 0;;) {
      MemoryBudget::Reservation reservation(budget_);
      if (budget_.is_closed()) return Exit::stopped;
      request.sweep_context = &reservation;
      try {
        if (const std::optional<Exit> exit = Attempt(request, lock).run()) return *exit;
      } catch (const Failure& failure) {
        if (failure.code() != Exit::capacity) throw;
        const int needed = skim_history(journal_path(request.directory)).neighbors_needed;
        if (needed <= std::exchange(neighbors_needed, needed)) throw;
        complain("warning", failure.what());
      }
    }
  }

  void run_point(const SweepPoint& point, int among, bool is_trial_alone) {
    if (budget_.is_closed()) return;
    const LogPrefix log_prefix(point.name.c_str());
    Exit exit = Exit::bug;
    try {
      RunRequest request = request_for(point, among);
      request.is_trial_alone = is_trial_alone;
      exit = attempt(request);
    } catch (const NoCodeForGpu& failure) {
      budget_.close();  // no point would fare better
      if (!lacks_code_.exchange(true)) complain("error", failure.what());
      exit = failure.code();
    } catch (...) {
      const Failure failure = current_failure();
      complain("error", failure.what());
      exit = failure.code();
    }
    const std::lock_guard lock(mutex_);
    failed_writes_ = exit == Exit::io_failed ? failed_writes_ + 1 : 0;
    if (exit != Exit::stopped) outcomes_[&point] = exit;
    const std::optional<double>& deadline = order_.request.deadline;
    const bool is_late =
        (exit == Exit::stopped && !is_trial_alone) || (deadline && seconds_since_epoch() >= *deadline);
    if (is_late || exit == Exit::gpu_unavailable || failed_writes_ == failed_writes_max) budget_.close();
  }

  Exit sum_up() const {
    Exit worst = Exit::finished;
    std::size_t finished = 0;
    for (const auto& [point, exit] : outcomes_) {
      if (exit == Exit::finished) ++finished;
      if (worst == Exit::finished || (is_worth_a_restart(exit) && !is_worth_a_restart(worst))) worst = exit;
    }
    const std::size_t failed = outcomes_.size() - finished, left = surveyed_.size() - outcomes_.size();
    std::string line = fmt::format("{} of {} points finished", finished, surveyed_.size());
    if (failed > 0)
      line +=
          fmt::format(", {} failed (see perdure status {})", failed, printable(for_shell(order_.directory)));
    if (left > 0) line += fmt::format(", {} left; the same command resumes", left);
    if (const std::size_t others = sweep_.points().size() - surveyed_.size(); others > 0)
      line += fmt::format("; that is without the sweep's {}", count_of(others, "other point"));
    say(line);
    if (lacks_code_) return Exit::does_not_fit;
    return left > 0 && (stop_signal() != 0 || !is_worth_a_restart(worst)) ? Exit::stopped : worst;
  }

  const Sweep& sweep_;
  const WorkOrder& order_;
  const std::vector<PointProgress>& surveyed_;
  DeviceRequest device_;  // the same for every point, so that they take one GPU
  const bool on_gpu_;
  const int at_once_;
  MemoryBudget budget_;

  std::mutex mutex_;
  std::map<const SweepPoint*, Exit> outcomes_;
  int failed_writes_ = 0;
  std::atomic<bool> lacks_code_ = false;
};

}  // namespace

Exit run_points(const Sweep& sweep, const std::vector<PointProgress>& surveyed, const WorkOrder& order) {
  raise_process_limits();
  return Worker(sweep, order, surveyed).run();
}

}  // namespace perdure::engine
