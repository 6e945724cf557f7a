#include "runtime/exact/noise.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <vector>

namespace perdure::engine {
namespace {

using Words = std::array<std::uint32_t, 4>;
Words words_of(const Noise& noise) { return std::to_array(noise.bits(0).v); }

// The known answers that Random123 publishes for Philox4x32-10.
TEST(Noise, IsPhilox) {
  EXPECT_EQ(words_of(Noise(0, 0, 0, 0)), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words_of(Noise(~0ull, -1, ~0u, ~0u)), (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words_of(Noise(0x299f31d0a4093822, static_cast<std::int64_t>(0x85a308d3243f6a88), 0x13198a2e,
                           0x03707344)),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

constexpr int count = 20'000;
using Draw = std::function<double(std::uint32_t)>;

Noise noise_of(std::uint32_t particle, std::int64_t step = 5) {
  return {noise_key(7, Stream::integrator), step, particle};
}

// Kolmogorov and Smirnov's test at the 0.1% level.
void expect_distribution(const Draw& draw, double (*cumulative)(double)) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = draw(i);
  std::sort(values.begin(), values.end());
  double distance = 0;
  for (int i = 0; i < count; ++i)
    distance = std::max(distance, std::abs(cumulative(values[i]) - (i + 0.5) / count));
  EXPECT_LT(distance * std::sqrt(count), 1.95);
}

// Within four standard errors.
void expect_mean_product(const Draw& first, const Draw& second, double mean, double variance = 1) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += first(i) * second(i);
  EXPECT_NEAR(sum / count, mean, 4 * std::sqrt(variance / count));
}

TEST(Noise, HasTheStatedDistributions) {
  const auto flat = [](double x) { return x; };
  const auto gaussian = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  expect_distribution([](auto i) { return noise_of(i).uniform(0); }, flat);
  expect_distribution([](auto i) { return noise_of(0, i).uniform_double(0); }, flat);
  expect_distribution([](auto i) { return noise_of(0).normal(i); }, gaussian);
  for (int axis = 0; axis < 3; ++axis) {
    expect_distribution([=](auto i) { return noise_of(i).normal3(1)[axis]; }, gaussian);
  }
}

TEST(Noise, NeighbouringDrawsAreUncorrelated) {
  const Draw base = [](auto i) { return noise_of(i).normal3(0).x; };
  expect_mean_product(base, base, 1, 2);
  expect_mean_product(
      base, [](auto i) { return noise_of(i).normal3(0).y; }, 0);
  expect_mean_product(
      base, [](auto i) { return noise_of(i).normal3(0).z; }, 0);
  expect_mean_product(
      base, [](auto i) { return noise_of(i).normal3(1).x; }, 0);
  expect_mean_product(
      base, [](auto i) { return noise_of(i + 1).normal3(0).x; }, 0);
  expect_mean_product(
      base, [](auto i) { return noise_of(i, 6).normal3(0).x; }, 0);
  expect_mean_product(
      base, [](auto i) { return noise_of(i, 5 + (1ll << 32)).normal3(0).x; }, 0);
}

TEST(Noise, EveryUserHasItsOwnKey) {
  std::set<std::uint64_t> keys;
  for (std::uint32_t n = 0; n < 4096; ++n) {
    keys.insert(noise_key(n >> 8, static_cast<Stream>(1 + n % 4), n >> 2 & 7, n >> 5 & 7));
  }
  EXPECT_EQ(keys.size(), 4096u);
}

}  // namespace
}  // namespace perdure::engine
