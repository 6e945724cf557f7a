#include "runtime/device/threads.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace perdure::engine {
namespace {

TEST(Threads, RangesCoverEachIndexOnce) {
  for (const int threads : {1, 2, 3, 20}) {
    for (const std::uint32_t count : {0U, 1U, 384U, 385U, 1000U, 32'001U, 0xFFFFFFFFU}) {
      std::mutex mutex;
      std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
      ThreadTeam({threads}).for_ranges(count, [&](std::uint32_t begin, std::uint32_t end) {
        const std::lock_guard lock(mutex);
        ranges.emplace_back(begin, end);
      });
      std::ranges::sort(ranges);
      std::uint32_t covered = 0;
      for (const auto& [begin, end] : ranges) EXPECT_EQ(begin, std::exchange(covered, end));
      EXPECT_EQ(covered, count) << threads << " threads";
    }
  }
}

// A made-up machine, on which a loop takes a millisecond of work. A thread beyond the free cores makes the
// loop wait for the scheduler.
double seconds_for_loops(ThreadGovernor& governor, int free_cores, int loops) {
  double total = 0;
  for (int loop = 0; loop < loops; ++loop) {
    const double seconds = governor.threads() <= free_cores ? 1e-3 / governor.threads() : 3.5e-3;
    governor.record(seconds, 1e-3);
    total += seconds;
  }
  return total;
}

TEST(ThreadGovernor, GivesWayOnABusyMachineAndComesBack) {
  for (const int cores : {2, 4, 16, 128}) {
    ThreadGovernor governor(cores);
    EXPECT_NEAR(seconds_for_loops(governor, cores, 20'000), 20. / cores, 1e-6);
    EXPECT_LT(seconds_for_loops(governor, 1, 20'000), 1.03 * 20) << cores;
    seconds_for_loops(governor, cores, 400'000);
    EXPECT_EQ(governor.threads(), cores);
  }
}

}  // namespace
}  // namespace perdure::engine
