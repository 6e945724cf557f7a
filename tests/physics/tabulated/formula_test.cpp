#include "physics/forces/tabulated/formula.hpp"

#include <gmock/gmock.h>

#include <random>

#include "runtime/os/failure.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine::formula {
namespace {

using testing::HasSubstr;

Formula parse_xy(std::string_view text) {
  const Draft table = Draft::list({Draft::list({1, 2}), Draft::list({3, 4})});
  return parse(text, {"x", "y"}, {{"kappa", 3}}, Draft::table({{"A", table}}).finish());
}

Dual<2> evaluate(std::string_view text, double x = 2, double y = 5) {
  const double variables[] = {x, y};
  return parse_xy(text).program().run<2>(variables);
}

std::string refusal(std::string_view text) {
  try {
    parse_xy(text);
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code(), Exit::bad_input);
    return failure.what();
  }
  return "";
}

std::string repeated(std::string_view part, int times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

TEST(Formula, FollowsTheRulesOfArithmetic) {
  const std::pair<const char*, double> cases[] = {{"1 + 2 * 3", 7},
                                                  {"(1 + 2) * 3", 9},
                                                  {"8 / 4 / 2", 1},
                                                  {"8 - 4 - 2", 2},
                                                  {"-x^2", -4},
                                                  {"2^3^2", 512},
                                                  {"2 ** -x * y", 1.25},
                                                  {"(-x)^3", -8},
                                                  {"x - -y", 7},
                                                  {"+.5e1 +\n\t2.", 7},
                                                  {"kappa*x", 6},
                                                  {"pi", math::pi},
                                                  {"step(0) + step(-1)", 1},
                                                  {"min(x, y) - max(x, y)", -3},
                                                  {"pow(y, x)", 25},
                                                  {"floor(-x/3) + 10*ceil(x/3)", 9},
                                                  {"delta(x - 2) + delta(y)", 1},
                                                  {"select(x - 2, log(-1), y)", 5},
                                                  {"a + b; a = b*x; b = y;", 15},
                                                  {"a; b = y; a = b*x", 10},
                                                  {"x; x = x + kappa; kappa = 1", 3},
                                                  {"x; unused = what", 2},
                                                  {"x*A(1, kappa - 3)", 6}};
  for (const auto& [text, value] : cases) EXPECT_EQ(evaluate(text).value, value) << text;
}

TEST(Formula, EveryFunctionHasItsValueAndDerivatives) {
  const double x = 0.3, y = 1.7, a = x * y;
  using namespace std;
  const pair<const char*, double> cases[] = {{"abs(-x*y)", a},
                                             {"sqrt(x*y)", sqrt(a)},
                                             {"cbrt(x*y)", cbrt(a)},
                                             {"exp(x*y)", exp(a)},
                                             {"expm1(x*y)", expm1(a)},
                                             {"log(x*y)", log(a)},
                                             {"log1p(x*y)", log1p(a)},
                                             {"sin(x*y)", sin(a)},
                                             {"cos(x*y)", cos(a)},
                                             {"tan(x*y)", tan(a)},
                                             {"asin(x*y)", asin(a)},
                                             {"acos(x*y)", acos(a)},
                                             {"atan(x*y)", atan(a)},
                                             {"sinh(x*y)", sinh(a)},
                                             {"cosh(x*y)", cosh(a)},
                                             {"tanh(x*y)", tanh(a)},
                                             {"erf(x*y)", erf(a)},
                                             {"erfc(x*y)", erfc(a)},
                                             {"atan2(x, -y)", atan2(x, -y)},
                                             {"x^y", pow(x, y)},
                                             {"(x-y)^-3", pow(x - y, -3)},
                                             {"x^2.5/y", pow(x, 2.5) / y},
                                             {"min(x, y) + 2*max(x, y)", x + 2 * y},
                                             {"step(x)*y", y},
                                             {"square(x) + cube(y)", x * x + y * y * y},
                                             {"recip(x + y)", 1 / (x + y)},
                                             {"sec(x*y)", 1 / cos(a)},
                                             {"csc(x*y)", 1 / sin(a)},
                                             {"cot(x*y)", 1 / tan(a)},
                                             {"select(x, x*y, y)", a},
                                             {"y^(x + 1.7)", y * y}};
  for (const auto& [text, value] : cases) {
    const Dual<2> result = evaluate(text, x, y);
    const double h = 1e-6;
    EXPECT_NEAR(result.value, value, 2e-15) << text;
    EXPECT_NEAR(result.slope[0], (evaluate(text, x + h, y).value - evaluate(text, x - h, y).value) / (2 * h),
                1e-8)
        << text;
    EXPECT_NEAR(result.slope[1], (evaluate(text, x, y + h).value - evaluate(text, x, y - h).value) / (2 * h),
                1e-8)
        << text;
  }
}

TEST(Formula, SlopesAreFiniteWhereOnlyAConstantPartIsSingular) {
  for (const char* text :
       {"sqrt(x^2 + y^2)", "max(-1 - x, 0)^2.5", "x^0", "sqrt(0) * x", "abs(x)", "x^1.5"}) {
    EXPECT_THAT(evaluate(text, 0, 0).slope, testing::ElementsAre(0, 0)) << text;
  }
}

TEST(Formula, PeriodicDistanceIsToTheNearestImage) {
  const Formula parsed = parse("periodicdistance(x, y, z, 1, 2 - 1, 1)", {"x", "y", "z"});
  const Box box{.lengths = {10, 10, 10}, .xy = 2, .periodic = {1, 1, 0}};
  const double far[] = {1 + 20 - 2 + 2, 1 - 10 + 3, 1 + 6}, there[] = {1, 1, 1};
  const Dual<3> distance = parsed.program().run<3>(far, &box);
  EXPECT_EQ(distance.value, 7);
  EXPECT_THAT(distance.slope, testing::ElementsAre(2. / 7, 3. / 7, 6. / 7));
  EXPECT_THAT(parsed.program().run<3>(there, &box).slope, testing::ElementsAre(0, 0, 0));
}

TEST(Formula, RenamingSparesFunctionsAndExponents) {
  EXPECT_EQ(renamed("e*e1 + e (2.e-3*e) + 1e3; e=1", {{"e", "f"}}), "f*e1 + e (2.e-3*f) + 1e3; f=1");
}

TEST(Formula, ComparisonsKeepANan) {
  for (const char* text : {"min(1, log(-1))", "min(log(-1), 1)", "max(1, log(-1))", "step(log(-1))"}) {
    EXPECT_TRUE(std::isnan(evaluate(text).value)) << text;
  }
}

TEST(Formula, ErrorsPointAtTheColumn) {
  EXPECT_EQ(refusal("2 * kapa + x"),
            "column 5: unknown name \"kapa\"; did you mean \"kappa\"?\n  2 * kapa + x\n      ^");
  const std::pair<std::string, const char*> cases[] = {
      {"", "column 1: expected a number"},
      {"x +", "column 4: expected a number"},
      {"2x", "column 2: expected an operator, not \"x\"; write *"},
      {"kappa(x)", "column 6: expected an operator; write *"},
      {"x * (y + 1", "column 5: this \"(\" is never closed"},
      {"x)", "column 2: this \")\" closes nothing"},
      {"ln(x)", "did you mean \"log\""},
      {"exp", "exp is a function"},
      {"1 + min(x)", "column 5: min takes two arguments, not 1"},
      {"x; y", "column 4: expected a definition"},
      {"a; a = b; b = 1 + a", "column 19: \"a\" is defined in terms of itself"},
      {"a; a = (x; b = 1)", "column 8: this \"(\" is never closed"},
      {"a" + repeated("; a = a*a", 40) + "; a = x", "over 8000 operations"},
      {"A(x, 0)", "not by variables"},
      {"A(0, 2)", "the index 2 is outside A"},
      {"A(0)", "more indices"},
      {"A(0, 0, 0)", "fewer indices"},
      {"periodicdistance(x, y, 0, 0, 0, 0)", "only a force on particles"},
      {"1e999", "out of range"},
      {"x \u2212 y", "column 3: this character is not ASCII"},
      {"x * * y", "column 5"},
      {std::string("x\0y", 3), "column 2"},
      {repeated("(", 3000), "nested too deeply"},
      {repeated("-", 3000), "nested too deeply"},
      {repeated("x+(", stack_max) + "x" + repeated(")", stack_max), "nested too deeply"},
      {repeated("x+", 2000) + "x", "at most 4000 characters"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message));
}

TEST(Formula, LongAndDeepOnesWithinTheBoundsRun) {
  EXPECT_EQ(evaluate(repeated("x+", 1999) + "x").value, 4000);
  EXPECT_EQ(evaluate(repeated("x+(", stack_max - 1) + "x" + repeated(")", stack_max - 1)).slope[0],
            stack_max);
}

// Grows formulas by the grammar and damages some: each is refused at a column or gives a balanced program.
TEST(Formula, Fuzz) {
  const char* rules[] = {"#+#", "#-#", "#*#", "#/#", "#^#", "-#", "(#)", "exp(#)", "atan2(#,#)", "min(#, #)"};
  const char* leaves[] = {"x", "y", "kappa", "0", "1e308", ".5"};
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = "#";
    for (int growth = random() % 30; text.find('#') != std::string::npos; --growth) {
      text.replace(random() % 2 ? text.find('#') : text.rfind('#'), 1,
                   growth > 0 ? rules[random() % 10] : leaves[random() % 6]);
    }
    const bool damaged = trial % 2;
    if (damaged)
      text.replace(random() % text.size(), random() % 3, random() % 2, static_cast<char>(random()));
    if (const std::string why = refusal(text); !why.empty()) {
      ASSERT_TRUE(damaged && why.starts_with("column ") && why.ends_with("^")) << text << "\n" << why;
      ++refused;
      continue;
    }
    int size = 0;
    for (const Instruction& instruction : parse_xy(text).instructions) {
      size += 1 - operand_count(instruction.op);
      ASSERT_TRUE(size >= 1 && size <= stack_max) << text;
    }
    ASSERT_EQ(size, 1) << text;
    const double value = evaluate(text).value, negated = evaluate("-(" + text + ")").value;
    ASSERT_TRUE(std::isnan(value) || value == -negated) << text;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace perdure::engine::formula
