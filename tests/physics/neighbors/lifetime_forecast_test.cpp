#include "physics/neighbors/lifetime_forecast.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace perdure::engine {
namespace {

// The mean age at which lists are replaced, if each would go stale after `lifetime` steps.
double mean_age(LifetimeForecast& forecast, std::uint32_t lifetime, int lists) {
  double total = 0;
  for (int list = 0; list < lists; ++list) {
    const std::uint32_t age = std::min(forecast.steps(0.3, 0).value_or(lifetime), lifetime);
    forecast.learn(0.3, age, age == lifetime);
    total += age;
  }
  return total / lists;
}

TEST(LifetimeForecast, GrowsWithTheSkin) {
  LifetimeForecast forecast;
  EXPECT_FALSE(forecast.steps(0.25, 0));
  forecast.learn(0.25, 10, true);
  EXPECT_EQ(forecast.steps(0.25, 0), 10U);
  EXPECT_EQ(forecast.steps(0.5, 0), 20U);
}

TEST(LifetimeForecast, FollowsASystemThatSlowsDownOrSpeedsUp) {
  LifetimeForecast forecast;
  for (const std::uint32_t lifetime : {10U, 12U, 5000U, 3U, 1U, 40U}) {
    mean_age(forecast, lifetime, 20);
    EXPECT_GT(mean_age(forecast, lifetime, 20), 0.95 * lifetime);
    EXPECT_LE(forecast.steps(0.3, 0).value_or(0), 1.1 * lifetime + 1);
  }
}

}  // namespace
}  // namespace perdure::engine
