#pragma once

// Detects a hang, from a thread of its own.

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/os/exit.hpp"

namespace perdure::engine {

enum class Activity { unwatched, starting, stepping, file_work };

const char* name_of(Activity activity);

// Ends the process with exit 81 when it makes no progress. It counts only time during which its own thread
// ran, so a job that is suspended and resumed does not trip it.
class Watchdog {
 public:
  // Reports the hang. It runs on another thread, and has half a second before the process ends.
  using Report = std::function<void(Activity activity, double seconds)>;
  // Nothing while no file work is under way, else a number that changes as the work advances.
  using FileProgress = std::function<std::optional<std::uint64_t>()>;

  static constexpr double stepping_seconds_min = 30;

  Watchdog(std::optional<double> timeout_seconds, Report report);
  ~Watchdog();

  // Notes that progress was made, and which activity comes next.
  void expect(Activity activity) noexcept;
  void watch_files(FileProgress progress);  // an empty one ends that
  void set_patience(double factor) { patience_ = factor; }

  // Unless the user set it, this is 20 times the longest wait so far, and at least a minimum for each
  // activity.
  double timeout(Activity activity) const;

  // Ends the process in half a second, in case the report of a fault gets stuck. Safe in a signal handler.
  void exit_soon(int code) noexcept { exit_code_ = code; }

 private:
  void watch();
  void time_silence(double& silence, Activity activity, bool progressed, double elapsed);

  const std::optional<double> timeout_;
  const Report report_;
  std::atomic<Activity> activity_ = Activity::unwatched;
  std::atomic<std::uint64_t> progress_count_ = 0;
  std::atomic<double> patience_ = 1, longest_wait_ = 0;
  std::atomic<int> exit_code_ = -1;

  std::mutex mutex_;
  std::condition_variable wake_;
  FileProgress file_progress_;
  bool done_ = false;
  std::thread thread_;
};

}  // namespace perdure::engine
