#include "runtime/device/exact_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace perdure::engine {
namespace {

double sum_of(const std::vector<float>& values) {
  ExactSum sum{};
  for (const float value : values) sum.add(value);
  for (int bin = 0; bin < ExactSum::bins; ++bin) sum.close(bin);
  return sum.total();
}

TEST(ExactSum, HoldsEveryFloatExactly) {
  for (const float value : {0x1p-149f, -0x1.8p-130f, 0x1p-126f, 1.f, -3.25f, 0x1.fffffep127f})
    EXPECT_EQ(sum_of({value}), value);
}

TEST(ExactSum, LosesNothingToCancellationInAnyOrder) {
  std::mt19937 random(1);
  std::vector<float> values{1e-30f};
  for (int k = 0; k < 2000; ++k) {
    values.push_back(std::ldexp(static_cast<float>(random() >> 8), static_cast<int>(random() % 200) - 120));
    values.push_back(-values.back());
  }
  for (int round = 0; round < 5; ++round) {
    std::shuffle(values.begin(), values.end(), random);
    EXPECT_EQ(sum_of(values), 1e-30f);
  }
}

TEST(ExactSum, IsNanAfterAnythingNotFinite) {
  EXPECT_TRUE(std::isnan(sum_of({1, INFINITY, -INFINITY})));
  EXPECT_TRUE(std::isnan(sum_of({NAN})));
}

}  // namespace
}  // namespace perdure::engine
