#include "physics/neighbors/tuner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace perdure::engine {
namespace {

// A made-up machine, whose times are in proportion to a list's length beside a fixed part.
struct Machine {
  double fixed_step, fixed_build;
  int best_lanes;
  Tuner::Limits limits{1, 3, 400, 0.75, true, true, true};

  static double neighbors(double skin) { return 10 * std::pow(1 + skin, 3); }
  static double lifetime(double skin) { return 40 * skin; }
  double step(const Tuned& tuned) const {
    return (fixed_step + neighbors(tuned.skin)) *
           (1 + 0.1 * std::abs(std::log2(tuned.lanes / (1. * best_lanes))));
  }
  double build(double skin) const { return fixed_build + 2 * neighbors(skin); }
  double cost(const Tuned& tuned) const { return step(tuned) + build(tuned.skin) / lifetime(tuned.skin); }

  double least_cost() const {
    double least = INFINITY;
    for (int hundredths = 2; hundredths < 200; ++hundredths)
      least = std::min(least, cost({hundredths / 100., best_lanes}));
    return least;
  }

  // The mean cost over these cycles. One timing in four is disturbed.
  double run(Tuner& tuner, int cycles) const {
    std::mt19937 random(1);
    const auto disturbed = [&](double time) { return random() % 4 == 0 ? 1.5 * time : time; };
    double total = 0;
    for (int cycle = 0; cycle < cycles; ++cycle) {
      const Tuned now = tuner.tuned();
      const auto peak = static_cast<std::uint32_t>(std::ceil(neighbors(now.skin)));
      EXPECT_LE(peak, limits.capacity);
      total += cost(now);
      const auto steps = static_cast<std::uint32_t>(std::lround(lifetime(now.skin)));
      tuner.on_list_expired({now, steps, peak, disturbed(step(now)), disturbed(build(now.skin))}, limits);
    }
    return total / cycles;
  }
};

TEST(Tuner, ComesWithinTwoPercentOfTheLeastCostTrialsIncluded) {
  for (const Machine& machine :
       {Machine{0, 0, 1}, Machine{5, 50, 4}, Machine{200, 2000, 2}, Machine{50, 500, 32}}) {
    Tuner tuner(0.3);
    tuner.set_lanes(4);
    machine.run(tuner, 600);
    EXPECT_LT(machine.run(tuner, 2000), 1.02 * machine.least_cost()) << machine.fixed_step;
  }
}

TEST(Tuner, NeverOutgrowsTheCapacity) {
  Machine machine{200, 2000, 1};
  machine.limits.capacity = 32;
  Tuner tuner(0.3);
  machine.run(tuner, 1000);
  EXPECT_GT(Machine::neighbors(tuner.tuned().skin), 26);
}

TEST(Tuner, LeavesWhatIsHeldOrFixed) {
  Machine machine{200, 2000, 8};
  Tuner tuner(0.3);
  tuner.hold(Tuned{0.2, 2});
  EXPECT_DOUBLE_EQ(machine.run(tuner, 1), machine.cost({0.2, 2}));
  EXPECT_NEAR(machine.run(tuner, 200), machine.cost({0.2, 2}), 1e-9);
  tuner.hold(std::nullopt);
  machine.limits.tunes_skin = machine.limits.tries_skins = machine.limits.tries_lanes = false;
  EXPECT_NEAR(machine.run(tuner, 200), machine.cost({0.2, 2}), 1e-9);
}

TEST(Tuner, MakesAPowerOfTwoOfAJournalsLanes) {
  Tuner tuner(0.3);
  for (const auto& [given, taken] : {std::pair{-5, 1}, {0, 1}, {7, 4}, {1000, 32}}) {
    tuner.hold(Tuned{0.3, given});
    EXPECT_EQ(tuner.tuned().lanes, taken);
  }
}

}  // namespace
}  // namespace perdure::engine
