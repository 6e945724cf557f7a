#include "tools/sweep/sweep_status.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "tools/commands/current_failure.hpp"
#include "tools/run/run_status.hpp"

namespace perdure::engine {
namespace {

void fill_in(PointStatus& point) {
  point.step = point.start_step;
  const std::optional<RunStatus> run = read_brief_status(point.directory);
  if (!run) return;
  // A point that has been given more steps is finished no longer.
  point.state = run->state == "finished" && run->step != point.total_steps ? "stopped" : run->state;
  point.step = std::max(run->step, point.start_step);
  point.digest = run->digest;
  point.attempts = static_cast<int>(run->history.attempts.size());
  for (const FailureCount& count : run->failures()) point.faults += count.failures;
  point.steps_lost = run->steps_lost();
  if (point.attempts == 0) return;
  const PastAttempt& last = run->history.attempts.back();
  point.ending = run->ending_of(last);
  point.message = last.message;
  point.exit = last.exit;
}

}  // namespace

double PointStatus::share_done() const {
  if (step >= total_steps) return state == "pending" ? 0 : 1;
  return static_cast<double>(step - start_step) / static_cast<double>(total_steps - start_step);
}

SweepStatus read_sweep_status(const files::Path& directory) {
  Manifest manifest = read_manifest(directory);
  SweepStatus status{std::move(manifest.parameters), std::vector<PointStatus>(manifest.points.size())};
  visit_directories(status.points.size(), [&](std::size_t i) {
    PointStatus& point = status.points[i];
    static_cast<ListedPoint&>(point) = std::move(manifest.points[i]);
    point.directory = directory / point.name;
    try {
      fill_in(point);
    } catch (const std::exception&) {
      point.state = "failed";
      point.ending = "unreadable";
      point.message = current_failure().what();
    }
  });
  return status;
}

void visit_directories(std::size_t count, const std::function<void(std::size_t)>& visit) {
  constexpr std::size_t helpers_max = 7, directories_each = 32;
  std::atomic<std::size_t> next = 0;
  std::once_flag first;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) visit(i);
    } catch (...) {
      std::call_once(first, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() < std::min(helpers_max, count / directories_each)) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace perdure::engine
