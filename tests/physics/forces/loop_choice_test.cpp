#include "physics/forces/loop_choice.hpp"

#include <gtest/gtest.h>

namespace perdure::engine {
namespace {

// Returns how many of the launches took whole rows. Every fifth is disturbed if it takes the quicker loop.
int run(LoopChoice& choice, int launches, double row_seconds, double half_seconds) {
  int by_rows = 0;
  for (int launch = 0; launch < launches; ++launch) {
    const double seconds = choice.takes_whole_rows() ? row_seconds : half_seconds;
    by_rows += choice.takes_whole_rows() ? 1 : 0;
    choice.record(launch % 5 == 0 && seconds == std::min(row_seconds, half_seconds) ? 100 : seconds);
  }
  return by_rows;
}

// So that the tests of short runs compare the bits of both.
TEST(LoopChoice, TheFirstTenLaunchesTakeBothLoops) {
  LoopChoice choice;
  EXPECT_EQ(run(choice, 10, 1, 2), 5);
}

TEST(LoopChoice, TakesTheQuickerAndFollowsAChange) {
  LoopChoice choice;
  EXPECT_GE(run(choice, 2000, 1, 1.1), 1980);
  EXPECT_LE(run(choice, 2000, 1.1, 1), 20);
}

}  // namespace
}  // namespace perdure::engine
