#include "io/openmm/lennard_jones_form.hpp"

#include <map>

namespace perdure::engine::openmm {
namespace {

using formula::Op;

// The factor of each power of r.
using Powers = std::map<double, double>;
constexpr std::size_t powers_max = 16;

Powers sum(Powers a, const Powers& b, double sign) {
  for (const auto& [power, factor] : b) a[power] += sign * factor;
  return a;
}

Powers product(const Powers& a, const Powers& b) {
  Powers result;
  for (const auto& [first_power, first] : a) {
    for (const auto& [second_power, second] : b) result[first_power + second_power] += first * second;
  }
  return result;
}

std::optional<Powers> raised(const Powers& base, double exponent) {
  if (base.empty() && exponent > 0) return base;
  if (base.size() != 1) return std::nullopt;
  const auto [power, factor] = *base.begin();
  return Powers{{power * exponent, formula::power(factor, exponent, false).value}};
}

std::optional<Powers> result_of(formula::Instruction next, const Powers* operands) {
  switch (next.op) {
    case Op::constant: return Powers{{0, next.constant}};
    case Op::variable: return next.variable == 0 ? std::optional(Powers{{1, 1}}) : std::nullopt;
    case Op::negate: return sum({}, operands[0], -1);
    case Op::add: return sum(operands[0], operands[1], 1);
    case Op::subtract: return sum(operands[0], operands[1], -1);
    case Op::multiply: return product(operands[0], operands[1]);
    case Op::divide: {
      const auto inverse = raised(operands[1], -1);
      return inverse ? std::optional(product(operands[0], *inverse)) : std::nullopt;
    }
    case Op::power: {
      const bool is_constant = operands[1].size() == 1 && operands[1].contains(0);
      return is_constant && math::abs(operands[1].at(0)) <= 64 ? raised(operands[0], operands[1].at(0))
                                                               : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<std::vector<double>> lennard_jones_form(const std::vector<formula::Instruction>& program) {
  std::vector<Powers> stack;
  for (const formula::Instruction& next : program) {
    const std::size_t rest = stack.size() - static_cast<std::size_t>(formula::operand_count(next.op));
    std::optional<Powers> result = result_of(next, stack.data() + rest);
    if (!result || result->size() > powers_max) return std::nullopt;
    std::erase_if(*result, [](const auto& term) { return term.second == 0; });
    stack.resize(rest);
    stack.push_back(std::move(*result));
  }
  Powers& powers = stack.back();
  if (powers.empty()) return std::vector{0., 0.};
  const double a = powers[-12], b = -powers[-6];
  if (powers.size() != 2 || !(a > 0 && b > 0 && math::is_finite(a + b))) return std::nullopt;
  return std::vector{b * b / (4 * a), math::sqrt(math::cbrt(a / b))};
}

}  // namespace perdure::engine::openmm
