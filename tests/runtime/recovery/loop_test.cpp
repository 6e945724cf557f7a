#include <gtest/gtest.h>

#include <cstdio>
#include <random>

#include "runtime/recovery/batch_loop.hpp"

namespace perdure::engine {
namespace {

using Steps = std::vector<std::int64_t>;

struct FakeRun final : Stepper, RunOutputs {
  std::int64_t step() const override { return now; }
  std::int64_t final_step() const override { return last; }
  void advance(std::int64_t to, bool measure) override {
    now = to;
    if (measure) measured.push_back(to);
  }
  std::uint64_t fingerprint() override { return 0; }

  std::int64_t next_due(std::int64_t step) const override { return next_multiple(step, every); }
  bool needs_measuring(std::int64_t step) const override { return is_multiple(step, every); }
  void write(std::int64_t step, bool checkpoint) override {
    if (checkpoint) saved.push_back(step);
  }
  void flush() override {}
  double checkpoint_seconds() const override { return write_seconds; }

  BatchLoop::State run(const LoopSchedule& schedule) {
    Watchdog watchdog({}, {});
    return BatchLoop(*this, *this, watchdog, schedule, {}).run();
  }

  std::int64_t now = 0, last = 0, every = 0;
  double write_seconds = 0;
  Steps measured, saved;
};

TEST(BatchLoop, StopsAtEveryDueStepAndSavesTheLast) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    FakeRun run;
    run.now = trial % 2 == 0 ? 0 : never - 500 - static_cast<std::int64_t>(random() % 9);
    run.last = run.now + 1 + static_cast<std::int64_t>(random() % 499);
    run.every = static_cast<std::int64_t>(random() % 40);
    const auto checkpoint_steps = static_cast<std::int64_t>(random() % 90);
    Steps rows, checkpoints;
    for (std::int64_t step = run.now + 1; step <= run.last; ++step) {
      if (run.every > 0 && step % run.every == 0) rows.push_back(step);
      if (step == run.last || (checkpoint_steps > 0 && step % checkpoint_steps == 0))
        checkpoints.push_back(step);
    }
    EXPECT_EQ(run.run({checkpoint_steps}), BatchLoop::State::finished);
    EXPECT_EQ(run.measured, rows) << trial;
    EXPECT_EQ(run.saved, checkpoints) << trial;
  }
}

TEST(BatchLoop, LeavesTimeForTheLastCheckpoint) {
  FakeRun quick, slow;
  quick.last = slow.last = 1000;
  slow.write_seconds = 2000;
  const LoopSchedule schedule{.deadline = seconds_since_epoch() + 3600};
  EXPECT_EQ(quick.run(schedule), BatchLoop::State::finished);
  EXPECT_EQ(slow.run(schedule), BatchLoop::State::out_of_time);
  EXPECT_EQ(slow.saved, Steps{1});
}

// Goes on beating, as a simulation steps on while its writer is stuck.
[[noreturn]] void watch(Activity activity, bool beating, const Watchdog::FileProgress& files,
                        const Watchdog::Report& report) {
  Watchdog watchdog(0.2, report);
  watchdog.watch_files(files);
  for (watchdog.expect(activity);; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (beating) watchdog.expect(activity);
  }
}

void on_finding(Activity activity, double /*seconds*/) { std::fputs(name_of(activity), stderr); }

TEST(WatchdogDeathTest, EndsAHungStart) {
  EXPECT_EXIT(watch(Activity::starting, false, {}, on_finding), testing::ExitedWithCode(81), "starting");
}

TEST(WatchdogDeathTest, EndsAStuckWriteWhileSteppingGoesOn) {
  EXPECT_EXIT(watch(
                  Activity::stepping, true, [] { return 7; }, on_finding),
              testing::ExitedWithCode(81), "writing");
}

TEST(WatchdogDeathTest, LeavesThoughItsReportIsStuckToo) {
  const auto stuck = [](Activity, double) { std::this_thread::sleep_for(std::chrono::hours(1)); };
  EXPECT_EXIT(watch(Activity::stepping, false, {}, stuck), testing::ExitedWithCode(81), "");
}

TEST(Watchdog, WaitsForASlowWriteThatAdvances) {
  std::atomic<int> polls = 0;
  Watchdog watchdog(0.2, on_finding);
  watchdog.watch_files([&] { return ++polls; });
  watchdog.expect(Activity::file_work);
  while (polls < 10) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(watchdog.timeout(Activity::file_work), 0.2);
}

TEST(Watchdog, AdaptsUnlessItIsSet) {
  Watchdog watchdog({}, on_finding);
  EXPECT_EQ(watchdog.timeout(Activity::stepping), 30);
  watchdog.set_patience(4);
  EXPECT_EQ(watchdog.timeout(Activity::starting), 1200);
}

}  // namespace
}  // namespace perdure::engine
