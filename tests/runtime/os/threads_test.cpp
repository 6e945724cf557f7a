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
      for_ranges(threads, count, [&](std::uint32_t begin, std::uint32_t end) {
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

}  // namespace
}  // namespace perdure::engine
