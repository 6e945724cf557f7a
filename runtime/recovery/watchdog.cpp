#include "runtime/recovery/watchdog.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {
namespace {

constexpr std::chrono::duration<double> tick(0.05), time_to_report(0.5);

}  // namespace

const char* name_of(Activity activity) {
  switch (activity) {
    case Activity::starting: return "starting the device";
    case Activity::stepping: return "stepping";
    default: return "reading or writing files";
  }
}

Watchdog::Watchdog(std::optional<double> timeout_seconds, Report report)
    : timeout_(timeout_seconds), report_(std::move(report)), thread_([this] { watch(); }) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::expect(Activity activity) noexcept {
  activity_ = activity;
  ++progress_count_;
}

void Watchdog::watch_files(FileProgress progress) {
  const std::lock_guard lock(mutex_);
  file_progress_ = std::move(progress);
}

double Watchdog::timeout(Activity activity) const {
  const double floor = activity == Activity::stepping ? stepping_seconds_min : 300;
  return timeout_.value_or(patience_ * std::max(floor, 20 * longest_wait_));
}

void Watchdog::time_silence(double& silence, Activity activity, bool progressed, double elapsed) {
  if (progressed || activity == Activity::unwatched) {
    longest_wait_ = std::max<double>(longest_wait_, silence);
    silence = 0;
    return;
  }
  silence += elapsed;
  if (silence < timeout(activity) || exit_code_ >= 0) return;
  exit_soon(static_cast<int>(Exit::hang));
  try {
    std::thread(report_, activity, silence).detach();
  } catch (const std::exception&) {
    report_(activity, silence);  // no thread to be had
  }
}

void Watchdog::watch() {
  double of_steps = 0, of_files = 0;  // seconds of silence
  std::uint64_t last_count = 0;
  std::optional<std::uint64_t> last_written;
  std::unique_lock lock(mutex_);
  for (Stopwatch clock; !wake_.wait_for(lock, tick, [this] { return done_; }); clock.restart()) {
    const double elapsed = std::min(clock.seconds(), 2 * tick.count());
    const std::uint64_t count = progress_count_;
    const std::optional<std::uint64_t> written = file_progress_ ? file_progress_() : std::nullopt;
    const Activity activity = activity_;
    const bool wrote = written != last_written;
    time_silence(of_files, written ? Activity::file_work : Activity::unwatched, wrote, elapsed);
    time_silence(of_steps, activity, count != last_count || (activity == Activity::file_work && wrote),
                 elapsed);
    last_count = count;
    last_written = written;
    if (exit_code_ < 0) continue;
    std::this_thread::sleep_for(time_to_report);
    _exit(exit_code_);
  }
}

}  // namespace perdure::engine
