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
constexpr int failed_writes_max = 4;      // in a row; then it is the disk, and not those points
constexpr double seconds_in_line = 0.05;  // the last checkpoints are written one after another

bool is_worth_a_restart(Exit exit) { return exit == Exit::gpu_unavailable || exit == Exit::io_failed; }

// Each point keeps several files open, and streams beyond the driver's connections wait for each other.
void make_room_in_the_process() {
  if (rlimit open_files{}; getrlimit(RLIMIT_NOFILE, &open_files) == 0) {
    open_files.rlim_cur = open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &open_files);
  }
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
}

class Worker {
 public:
  Worker(const Sweep& sweep, const WorkOrder& order, const std::vector<Prospect>& prospects)
      : sweep_(sweep),
        order_(order),
        prospects_(prospects),
        device_(order.request.device),
        on_gpu_(wants_gpu(device_)),
        // A point's thread polls its GPU, and so wants a core as one on the CPU does.
        at_once_(order.at_once.value_or(
            std::min(device_.threads, on_gpu_ ? at_once_on_a_gpu : ProcessFaultHandler::coroners_max))),
        room_(on_gpu_,
              MemoryBudget::capacity_here(on_gpu_ && !order.at_once ? particles_that_fill_a_gpu : SIZE_MAX)) {
    for (const Prospect& prospect : prospects) {
      if (prospect.is_settled()) {
        outcomes_[prospect.point] =
            prospect.standing == Prospect::Standing::failed ? prospect.exit : Exit::finished;
      } else {
        device_.avoid.insert(device_.avoid.end(), prospect.gpus_to_avoid.begin(),
                             prospect.gpus_to_avoid.end());
      }
    }
  }

  Exit run() {
    const std::size_t left = prospects_.size() - outcomes_.size();
    if (left > 0)
      say(fmt::format("{} of {} points to run, in {}", left, prospects_.size(),
                      printable(order_.directory.string())));
    try_alone(those(Prospect::Standing::suspect), left);
    run_together(those_left(false));
    const Points hopeless = those(Prospect::Standing::hopeless);
    try_alone(hopeless, hopeless.size());
    run_together(those_left(true));
    return sum_up();
  }

 private:
  // A suspect's trial is seen through before the next one's begins; the hopeless take turns.
  Points those(Prospect::Standing standing) const {
    std::vector<Prospect> chosen = prospects_;
    std::erase_if(chosen, [&](const Prospect& prospect) { return prospect.standing != standing; });
    std::ranges::stable_sort(chosen, {}, [&](const Prospect& prospect) {
      return standing == Prospect::Standing::suspect ? -prospect.deaths : prospect.deaths;
    });
    Points points;
    for (const Prospect& prospect : chosen) points.push_back(prospect.point);
    return points;
  }

  Points those_left(bool hopeless) const {
    Points points;
    for (const Prospect& prospect : prospects_) {
      if ((prospect.standing == Prospect::Standing::hopeless) == hopeless &&
          !outcomes_.contains(prospect.point))
        points.push_back(prospect.point);
    }
    return points;
  }

  // Each until it is cleared, if there is sharing to go back to.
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
    RunRequest request = completed(order_.request, sweep_.config_of(point), order_.directory / point.name);
    request.device = device_;
    request.device.threads = std::max(device_.threads / among, 1);
    if (request.deadline) *request.deadline -= seconds_in_line * (among - 1);
    if (!std::ranges::binary_search(order_.injected, &point)) request.injections.clear();
    return request;
  }

  Exit attempt(RunRequest& request) {
    std::optional<DirectoryLock> lock;
    if (files::exists(request.directory))
      lock.emplace(request.directory);  // a wait here holds up no other point
    for (int neighbors_needed = 0;;) {
      MemoryBudget::Reservation seat(room_);
      if (room_.is_closed()) return Exit::stopped;
      request.company = &seat;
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

  void run_point(const SweepPoint& point, int among, bool on_probation) {
    if (room_.is_closed()) return;
    const LogPrefix speaker(point.name.c_str());
    Exit exit = Exit::bug;
    try {
      RunRequest request = request_for(point, among);
      request.on_probation = on_probation;
      exit = attempt(request);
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
        (exit == Exit::stopped && !on_probation) || (deadline && seconds_since_epoch() >= *deadline);
    if (is_late || exit == Exit::gpu_unavailable || failed_writes_ == failed_writes_max) room_.close();
  }

  Exit sum_up() const {
    Exit worst = Exit::finished;
    std::size_t finished = 0;
    for (const auto& [point, exit] : outcomes_) {
      if (exit == Exit::finished) ++finished;
      if (worst == Exit::finished || (is_worth_a_restart(exit) && !is_worth_a_restart(worst))) worst = exit;
    }
    const std::size_t failed = outcomes_.size() - finished, left = prospects_.size() - outcomes_.size();
    std::string line = fmt::format("{} of {} points finished", finished, prospects_.size());
    if (failed > 0)
      line +=
          fmt::format(", {} failed (see perdure status {})", failed, printable(for_shell(order_.directory)));
    if (left > 0) line += fmt::format(", {} left; the same command resumes", left);
    if (const std::size_t others = sweep_.points().size() - prospects_.size(); others > 0)
      line += fmt::format("; that is without the sweep's {}", count_of(others, "other point"));
    say(line);
    return left > 0 && (stop_signal() != 0 || !is_worth_a_restart(worst)) ? Exit::stopped : worst;
  }

  const Sweep& sweep_;
  const WorkOrder& order_;
  const std::vector<Prospect>& prospects_;
  DeviceRequest device_;  // the same for every point, so that they take one GPU
  const bool on_gpu_;
  const int at_once_;
  MemoryBudget room_;

  std::mutex mutex_;
  std::map<const SweepPoint*, Exit> outcomes_;
  int failed_writes_ = 0;
};

}  // namespace

Exit work_through(const Sweep& sweep, const std::vector<Prospect>& prospects, const WorkOrder& order) {
  make_room_in_the_process();
  return Worker(sweep, order, prospects).run();
}

}  // namespace perdure::engine
