#include "tools/sweep/memory_budget.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

namespace perdure::engine {
namespace {

constexpr MemoryBudget::Load capacity{100, 100, 100};

// Admits `count` runs, which stay until `together` of them have come. Returns the most that were in at once.
int most_at_once(const MemoryBudget::Load& load, int count, int together) {
  MemoryBudget budget(false, capacity);
  std::mutex mutex;
  int inside = 0, most = 0;
  std::latch full(together);
  std::atomic<int> arrivals = 0;
  const auto visit = [&] {
    MemoryBudget::Reservation reservation(budget);
    EXPECT_TRUE(reservation.admit(load));
    reservation.opened(*open_cpu({}));
    const auto add = [&](int change) {
      const std::lock_guard lock(mutex);
      most = std::max(most, inside += change);
    };
    add(1);
    if (arrivals++ < together) full.arrive_and_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));  // time for one too many to come in
    add(-1);
  };
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(visit);
  for (std::thread& thread : threads) thread.join();
  return most;
}

TEST(MemoryBudget, AdmitsAsManyAsTheTightestLimitAllows) {
  EXPECT_EQ(most_at_once({30, 1, 1}, 8, 3), 3);
  EXPECT_EQ(most_at_once({1, 50, 1}, 8, 2), 2);
  EXPECT_EQ(most_at_once({1, 1, 25}, 8, 4), 4);
}

TEST(MemoryBudget, LetsAPlanThatIsTooLargeTryAlone) { EXPECT_EQ(most_at_once({500, 1, 1}, 3, 1), 1); }

TEST(MemoryBudget, AdmitsNothingOnceClosed) {
  MemoryBudget budget(false, capacity);
  budget.close();
  EXPECT_FALSE(MemoryBudget::Reservation(budget).admit(MemoryBudget::Load()));
}

}  // namespace
}  // namespace perdure::engine
