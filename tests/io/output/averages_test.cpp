#include "io/output/averages.hpp"

#include <cmath>
#include <random>

#include "io/output/averager.hpp"
#include "tests/io/output/support.hpp"

namespace perdure::engine {
namespace {

// A share `weight` of an AR(1) process whose neighbours have the correlation `phi`, and the rest white noise.
// Its mean is 0 and its variance 1.
struct Series {
  int length;
  double phi, weight = 1;

  double true_error() const {
    const double tail = 2 * phi * (1 - std::pow(phi, length)) / (length * (1 - phi) * (1 - phi));
    return std::sqrt((weight * ((1 + phi) / (1 - phi) - tail) + 1 - weight) / length);
  }

  Blocking::Estimate draw(std::mt19937& chance) const {
    const auto noise = [&] { return (static_cast<double>(chance()) * 0x1p-32 - 0.5) * std::sqrt(12.0); };
    const double kick = std::sqrt(1 - phi * phi), slow_part = std::sqrt(weight),
                 white_part = std::sqrt(1 - weight);
    Blocking blocking;
    double slow = noise();
    for (int i = 0; i < length; ++i) {
      slow = phi * slow + kick * noise();
      blocking.add(slow_part * slow + (weight < 1 ? white_part * noise() : 0));
    }
    return blocking.estimate();
  }
};

// Shares of all draws; then, of those that have an error, the share within two errors of the true mean, and
// their mean error over the true one.
struct Tally {
  double converged = 0, given = 0, covered = 0, ratio = 0;
};

Tally tally_of(const Series& series, int draws = 300) {
  std::mt19937 chance(series.length);
  Tally sums;
  for (int i = 0; i < draws; ++i) {
    const Blocking::Estimate estimate = series.draw(chance);
    if (std::isnan(estimate.standard_error)) continue;
    sums.converged += estimate.converged ? 1 : 0;
    sums.given += 1;
    sums.covered += std::abs(estimate.mean) <= 2 * estimate.standard_error ? 1 : 0;
    sums.ratio += estimate.standard_error / series.true_error();
  }
  const Tally tally{sums.converged / draws, sums.given / draws, sums.covered / sums.given,
                    sums.ratio / sums.given};
  fmt::print("{} samples, phi {}, weight {}: converged {:.2f}, given {:.2f}, covered {:.2f}, ratio {:.2f}\n",
             series.length, series.phi, series.weight, tally.converged, tally.given, tally.covered,
             tally.ratio);
  return tally;
}

TEST(Blocking, ALongSeriesConvergesOnItsTrueError) {
  for (const Series series : {Series{1000, 0}, {1000, 0.5}, {8000, 0.9}}) {
    const Tally tally = tally_of(series);
    EXPECT_GT(tally.converged, 0.95);
    EXPECT_GT(tally.covered, 0.93);
    EXPECT_THAT(tally.ratio, testing::AllOf(testing::Gt(1), testing::Lt(1.25)));
  }
}

TEST(Blocking, AShortSeriesIsFlaggedAndItsErrorIsNotTooSmall) {
  for (const Series series : {Series{20, 0}, {100, 0.5}, {500, 0.9}, {1000, 0.9}}) {
    const Tally tally = tally_of(series);
    EXPECT_LT(tally.converged, 0.15);
    EXPECT_GT(tally.covered, 0.93);
    EXPECT_THAT(tally.ratio, testing::AllOf(testing::Gt(1), testing::Lt(2)));
  }
}

TEST(Blocking, ASeriesNoLongerThanItsMemoryHasNoError) { EXPECT_LT(tally_of({200, 0.99}).given, 0.03); }

// Its error is that of the noise alone, times 2.2.
TEST(Blocking, AWeakSlowModeUnderNoiseIsFound) { EXPECT_GT(tally_of({16000, 0.99, 0.02}, 100).ratio, 0.85); }

TEST(Blocking, AnOscillationErrsOnTheSafeSide) { EXPECT_GT(tally_of({1000, -0.8}).covered, 0.95); }

Blocking::Estimate estimate_of(int count, double (*sample)(int)) {
  Blocking blocking;
  for (int i = 0; i < count; ++i) blocking.add(sample(i));
  return blocking.estimate();
}

TEST(Blocking, OddSeriesGetNoMadeUpError) {
  using testing::FieldsAre, testing::IsNan, testing::DoubleEq;
  EXPECT_THAT(estimate_of(77, [](int) { return 0.1; }), FieldsAre(0.1, 0, true));
  EXPECT_THAT(estimate_of(1, [](int) { return 0.1; }), FieldsAre(0.1, IsNan(), false));
  EXPECT_THAT(estimate_of(9999, [](int i) { return 1.0 * i; }), FieldsAre(DoubleEq(4999), IsNan(), false));
  EXPECT_THAT(estimate_of(2, [](int i) { return i * 2e200; }), FieldsAre(1e200, IsNan(), false));
  EXPECT_THAT(estimate_of(99, [](int i) { return 1.0 / (i - 98); }), FieldsAre(IsNan(), IsNan(), false));
}

TEST(Blocking, ALargeOffsetCostsNoPrecision) {
  const double error = estimate_of(999, [](int i) { return std::sin(i * i); }).standard_error;
  EXPECT_NEAR(estimate_of(999, [](int i) { return 1e9 + std::sin(i * i); }).standard_error, error,
              1e-4 * error);
}

TEST(Averages, FollowTheRowsOfEachStageAndReadBack) {
  const Scratch scratch;
  const Path run = scratch / "";
  EXPECT_TRUE(read_averages(run).empty());
  files::publish(run / "thermo.csv",
                 "header\n0,0,9,9,\n1,0,9,9,\n2,0,1,nan,\n3,0,2,1,\n4,0,5,,7\n5,0,5,,7\n6,0,");
  const std::vector<std::string> columns{"step", "time", "a", "b", "-c"};
  const std::vector<AveragedStage> stages{{"=1,\"x\"", 1, 3}, {"none", 3, 3}, {"", 3, 9}};
  Averager averager(run, columns, stages);
  for (const int rows : {0, 3, 5, 6}) EXPECT_TRUE(averager.update(rows));
  const std::string text = R"(stage,name,quantity,mean,standard_error,samples,converged
0,"'=1,""x""",a,1.5,,2,false
0,"'=1,""x""",b,nan,,2,false
2,,a,5,0,2,true
2,,'-c,7,0,2,true
)";
  EXPECT_EQ(contents(run / "averages.csv"), text);
  EXPECT_FALSE(Averager(run, columns, stages).update(6));
  EXPECT_EQ(read_averages(run)[0].name, stages[0].name);
  EXPECT_EQ(averages_csv(read_averages(run)), text);
  failure_of(Exit::no_usable_checkpoint, [&] { averager.update(7); });

  files::publish(run / "averages.csv", text + "2,,a,five,0,2,true\n");
  EXPECT_THAT(failure_of(Exit::bad_input, [&] { read_averages(run); }), HasSubstr("averages.csv:6"));
  files::publish(run / "averages.csv", "stage,name\r");
  EXPECT_THAT(failure_of(Exit::bad_input, [&] { read_averages(run); }), HasSubstr("averages.csv:1"));
}

TEST(Averages, RowsAreReadOnceHoweverLongTheyAre) {
  const Scratch scratch;
  const Path run = scratch / "";
  std::string log = std::string(200'000, 'h') + '\n';
  for (int step = 1; step <= 20'000; ++step) log += fmt::format("{0},0,{0}\n", step);
  files::publish(run / "thermo.csv", log);
  Averager averager(run, {"step", "time", "a"}, {{"", 0, 20'000}});
  averager.update(19'999);
  files::publish(run / "thermo.csv", log.replace(0, log.find("20000,"), log.find("20000,"), '?'));
  averager.update(20'000);
  EXPECT_EQ(read_averages(run).at(0).mean, 10'000.5);
}

}  // namespace
}  // namespace perdure::engine
