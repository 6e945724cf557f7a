#include "physics/forces/tabulated/functions.hpp"

#include <algorithm>
#include <array>

namespace perdure::engine::formula {
namespace {

Function plain(std::string_view name, Op op) {
  return {name, static_cast<std::size_t>(operand_count(op)), {{op}}};
}

Function power_of(std::string_view name, double exponent, std::vector<Instruction> base = {}) {
  base.insert(base.end(), {{.constant = exponent}, {Op::power}});
  return {name, 1, base};
}

}  // namespace

std::string_view Function::arguments_in_words() const {
  return arguments == 1   ? "one argument"
         : arguments == 2 ? "two arguments"
         : arguments == 3 ? "three arguments"
                          : "six arguments";
}

const std::vector<Function>& functions() {
  // clang-format off
  static const std::vector<Function> all{
      plain("abs", Op::abs), plain("acos", Op::acos), plain("asin", Op::asin), plain("atan", Op::atan),
      plain("atan2", Op::atan2), plain("cbrt", Op::cbrt), plain("cos", Op::cos), plain("cosh", Op::cosh),
      plain("delta", Op::delta), plain("erf", Op::erf), plain("erfc", Op::erfc), plain("exp", Op::exp),
      plain("expm1", Op::expm1), plain("floor", Op::floor), plain("log", Op::log), plain("log1p", Op::log1p),
      plain("max", Op::max), plain("min", Op::min), plain("pow", Op::power), plain("select", Op::select),
      plain("sin", Op::sin), plain("sinh", Op::sinh), plain("sqrt", Op::sqrt), plain("step", Op::step),
      plain("tan", Op::tan), plain("tanh", Op::tanh),
      power_of("square", 2), power_of("cube", 3), power_of("recip", -1),
      power_of("sec", -1, {{Op::cos}}), power_of("csc", -1, {{Op::sin}}), power_of("cot", -1, {{Op::tan}}),
      {"ceil", 1, {{Op::negate}, {Op::floor}, {Op::negate}}},
      {"periodicdistance", 6, {{Op::periodic_length}}}};
  // clang-format on
  return all;
}

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

void append_folded(std::vector<Instruction>& code, Instruction next) {
  const int operands = operand_count(next.op);
  code.push_back(next);
  const auto first = code.end() - 1 - operands;
  const auto is_constant = [](const Instruction& one) { return one.op == Op::constant; };
  if (operands == 0 || next.op == Op::periodic_length || !std::all_of(first, code.end() - 1, is_constant))
    return;
  const double unread = 0;
  const double value = Program{&*first, operands + 1}.run<1>(&unread).value;
  code.erase(first, code.end());
  code.push_back({.constant = value});
}

std::vector<Instruction> take_differences(std::vector<Instruction>& code) {
  std::array<std::vector<Instruction>, 6> values;
  for (std::size_t k = values.size(); k-- > 0;) {
    auto first = code.end();
    for (int missing = 1; missing > 0;) missing += operand_count((--first)->op) - 1;
    values[k].assign(first, code.end());
    code.erase(first, code.end());
  }
  std::vector<Instruction> differences;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const std::size_t k : {axis, axis + 3})
      differences.insert(differences.end(), values[k].begin(), values[k].end());
    differences.push_back({Op::subtract});
  }
  return differences;
}

}  // namespace perdure::engine::formula
