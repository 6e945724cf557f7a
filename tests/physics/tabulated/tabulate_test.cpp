#include "physics/forces/tabulated/tabulate.hpp"

#include <gmock/gmock.h>

#include "physics/forces/tabulated/formula.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

RadialTable table_of(const Tabulation& made) {
  RadialTable table = made.layout;
  table.cubics = made.cubics.data();
  return table;
}

constexpr const char* lj = "4 * (r^-12 - r^-6)";

TableRequest request_for(const char* text, double cutoff, double r_min = 0) {
  const auto potential = [parsed = formula::parse(text, {"r"})](double r) {
    const auto u = parsed.program().run<1>(&r);
    return EnergyAndForce{u.value, -u.slope[0]};
  };
  return {potential, cutoff, r_min};
}

// Between the points that the tabulation itself checks.
void expect_close(TableRequest request, double from) {
  request.tolerance = 5e-6;  // of the size nearby, which may exceed the size at r
  const Tabulation made = tabulate(request);
  const RadialTable table = table_of(made);
  for (int i = 0; i <= 2000; ++i) {
    const float r2 = static_cast<float>(std::pow(from * std::pow(request.cutoff / from, i / 2000.), 2));
    const double r = std::min(std::sqrt(double{r2}), request.cutoff);
    const EnergyAndForce exact = request.potential(r);
    ASSERT_NEAR(table.force_over_r(r2) * r, exact.force, 1e-5 * (1 + std::abs(exact.force))) << r;
    ASSERT_NEAR(table.energy(r2), exact.energy, 1e-5 * (1 + std::abs(exact.energy))) << r;
  }
}

TEST(Tabulate, MeetsItsToleranceOnCommonPotentials) {
  expect_close(request_for(lj, 2.5), 0.05);
  expect_close(request_for(lj, 2), 0.05);  // the cutoff starts an interval
  expect_close(request_for("r^-50 - r^-49", 1.02), 0.5);
  expect_close(request_for("exp(-2*r) / r", 8), 1e-6);
  expect_close(request_for("exp(-r^2)", 6), 1e-8);
  expect_close(request_for("(1 - r)^2.5", 1), 1e-8);  // undefined beyond its cutoff
  expect_close(request_for("max(1 - r/1.3, 0)^3", 2), 1e-8);
  expect_close(request_for("erf(r) / r", 4), 1e-3);  // cancels near zero
  expect_close(request_for("(r - 5)^-12", 7, 5.5), 5.5);
  expect_close(request_for("0", 1), 1e-8);
}

TEST(Tabulate, MeetsItsToleranceOnPiecewisePotentials) {
  const std::string wca = "step(2^(1/6) - r) * (4 * (r^-12 - r^-6) + 1)";
  const std::string cooke_deserno = "-cos(pi * min(max(r - 1.122462, 0), 1.6) / 3.2)^2";
  const std::string round_joint =
      "step(1 - r) * (r^-12 - 2 * r^-6 + 0.5) + step(r - 1) * (r^-12 - 2 * r^-6) / 2";
  const std::string ashbaugh_hatch = "0.7 * " + wca + " + 0.3 * " + lj;
  for (const std::string& text : {wca, cooke_deserno, wca + cooke_deserno, ashbaugh_hatch, round_joint,
                                  std::string("abs(r - 1.3) + max(2 - r, 0)^2")}) {
    SCOPED_TRACE(text);
    expect_close(request_for(text.c_str(), 3), 0.5);
    // Every float about the minimum, where the pieces meet.
    const TableRequest request = request_for(text.c_str(), 3);
    const Tabulation made = tabulate(request);
    const RadialTable table = table_of(made);
    for (float r2 = 1.2595f; r2 < 1.2605f; r2 = std::nextafter(r2, 2.f)) {
      const double r = std::sqrt(double{r2});
      ASSERT_NEAR(table.force_over_r(r2) * r, request.potential(r).force, 2e-5) << r;
    }
    EXPECT_GE(table.shift, 23u - 8);
  }
}

// A warp's lookups then fall in a dozen cache lines.
TEST(Tabulate, LennardJonesNeeds32IntervalsAnOctave) {
  EXPECT_EQ(tabulate(request_for(lj, 2.5)).layout.shift, 23u - 5);
}

TEST(Tabulate, AnyFloatOutsideTheRangeGivesNan) {
  const Tabulation made = tabulate(request_for(lj, 2.5));
  const RadialTable table = table_of(made);
  for (std::uint64_t bits = 0; bits >> 32 == 0; bits += 65521) {
    const float r2 = math::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (r2 > 1e-4f && r2 < 6.5f) continue;
    ASSERT_TRUE(std::isnan(table.force_over_r(r2)) && std::isnan(table.energy(r2))) << r2;
  }
}

TEST(Tabulate, OnlyParticlesOfASoftPotentialMayCoincide) {
  const Tabulation soft = tabulate(request_for("3 * (1 - r)^2", 1));
  EXPECT_EQ(table_of(soft).energy(0), 3);
  EXPECT_EQ(table_of(soft).force_over_r(0), 0);
  const Tabulation hard = tabulate(request_for("-log(r)", 1));
  EXPECT_TRUE(std::isnan(table_of(hard).force_over_r(0)));
}

TEST(Tabulate, RefusesWhatNoTableCanHoldAndSaysWhere) {
  const auto expect_refused = [](const char* text, double cutoff, const char* message) {
    EXPECT_THAT([&] { tabulate(request_for(text, cutoff)); }, ThrowsMessage<Failure>(HasSubstr(message)))
        << text;
  };
  expect_refused("step(r - 1.3)", 2, "near r = 1.3");
  expect_refused("abs(sin(10 * r))", 2, "over four kinks");
  expect_refused("step(1.7 - r)", 2, "jump");
  expect_refused("(r - 5)^-2", 7, "near r = 5.00");
  expect_refused("sqrt(1 - r)", 2, "not finite near r = 2; shorten the cutoff");
  expect_refused("1e200 * r", 2, "too large");
  expect_refused("r", 1e-20, "cutoff must lie");
}

TEST(Spline, ReproducesACubicFromUnevenRows) {
  const auto energy = [](double x) { return ((x - 4) * x + 2) * x - 1; };
  const auto force = [](double x) { return -((3 * x - 8) * x + 2); };
  PotentialRows without{.x = {0.5, 0.6, 1, 1.1, 2, 3}};
  for (const double x : without.x) without.energy.push_back(energy(x));
  PotentialRows with = without;
  for (const double x : with.x) with.force.push_back(force(x));
  with.force_slopes = {8 - 6 * 0.5, 8 - 6 * 3};
  for (const auto& pieces : {fit_spline(without), fit_spline(with)}) {
    const Spline spline{pieces.data(), static_cast<int>(pieces.size())};
    for (double x = 0.5; x <= 3; x += 1. / 64) {
      EXPECT_NEAR(spline(x).energy, energy(x), 1e-12);
      EXPECT_NEAR(spline(x).force, force(x), 1e-12);
    }
    for (const double x : {0.49, 3.01, double{NAN}}) EXPECT_TRUE(std::isnan(spline(x).force));
  }
}

}  // namespace
}  // namespace perdure::engine
