#pragma once

#include <cstdint>

#include "physics/system/box.hpp"
#include "runtime/exact/math.hpp"

// A formula as a stack program. Every value carries its derivatives by the chain rule, so they are exact.
namespace perdure::engine::formula {

// In order of the count of operands: none, one, two, three.
// clang-format off
enum class Op : std::uint32_t {
  constant, variable,
  negate, abs, step, delta, floor, sqrt, cbrt, exp, expm1, log, log1p,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf, erfc,
  add, subtract, multiply, divide, power, atan2, min, max,
  select, periodic_length
};
// clang-format on

HD constexpr int operand_count(Op op) {
  return op < Op::negate ? 0 : op < Op::add ? 1 : op < Op::select ? 2 : 3;
}

struct Instruction {
  Op op = Op::constant;
  std::uint32_t variable = 0;
  double constant = 0;
};

inline constexpr int stack_max = 24;

// A value and its derivatives with respect to the first N variables.
template <int N>
struct Dual {
  double value;
  double slope[N];
};

// An operation's value, and its derivatives with respect to its operands.
struct Partials {
  double value, by_first, by_second = 0;
};

HD Partials power(double a, double b, bool exponent_varies) {
  if (b == 0 && !exponent_varies) return {1, 0};
  if (math::abs(b) <= 64 && math::floor(b) == b && !exponent_varies) {
    const int n = static_cast<int>(b);
    return {math::powi(a, n), b * math::powi(a, n - 1)};
  }
  const double value = math::pow(a, b);
  const double lowered = a != 0 ? value / a : b > 1 ? 0 : b == 1 ? 1 : INFINITY;
  return {value, b * lowered, exponent_varies && value != 0 ? value * math::log(a) : 0};
}

// For min and max, which must not hide a NaN.
HD Partials choose(bool second, double a, double b) {
  return second || b != b ? Partials{b, 0, 1} : Partials{a, 1, 0};
}

HD Partials apply(Op op, double a, double b, bool second_varies) {
  constexpr double two_over_root_pi = 1.1283791670955126;
  double v = 0;
  switch (op) {
    case Op::negate: return {-a, -1};
    case Op::abs: return {math::abs(a), a < 0 ? -1. : a > 0 ? 1. : 0.};
    case Op::step: return {a < 0 ? 0 : a >= 0 ? 1 : a, 0};
    case Op::delta: return {a == 0 ? 1 : a == a ? 0 : a, 0};
    case Op::floor: return {math::floor(a), 0};
    case Op::sqrt: v = math::sqrt(a); return {v, 0.5 / v};
    case Op::cbrt: v = math::cbrt(a); return {v, 1 / (3 * v * v)};
    case Op::exp: v = math::exp(a); return {v, v};
    case Op::expm1: return {math::expm1(a), math::exp(a)};
    case Op::log: return {math::log(a), 1 / a};
    case Op::log1p: return {math::log1p(a), 1 / (1 + a)};
    case Op::sin: return {math::sin(a), math::cos(a)};
    case Op::cos: return {math::cos(a), -math::sin(a)};
    case Op::tan: v = math::tan(a); return {v, 1 + v * v};
    case Op::asin: return {math::asin(a), 1 / math::sqrt(math::fma(-a, a, 1.))};
    case Op::acos: return {math::acos(a), -1 / math::sqrt(math::fma(-a, a, 1.))};
    case Op::atan: return {math::atan(a), 1 / (1 + a * a)};
    case Op::sinh: return {math::sinh(a), math::cosh(a)};
    case Op::cosh: return {math::cosh(a), math::sinh(a)};
    case Op::tanh: v = math::cosh(a); return {math::tanh(a), 1 / (v * v)};
    case Op::erf: return {math::erf(a), two_over_root_pi * math::exp(-a * a)};
    case Op::erfc: return {math::erfc(a), -two_over_root_pi * math::exp(-a * a)};
    case Op::add: return {a + b, 1, 1};
    case Op::subtract: return {a - b, 1, -1};
    case Op::multiply: return {a * b, b, a};
    case Op::divide: v = a / b; return {v, 1 / b, -v / b};
    case Op::power: return power(a, b, second_varies);
    case Op::atan2: v = a * a + b * b; return {math::atan2(a, b), b / v, -a / v};
    case Op::min: return choose(b < a, a, b);
    case Op::max: return choose(a < b, a, b);
    default: return {NAN, NAN};
  }
}

// One term of the chain rule. What does not vary adds nothing, even through an infinite slope, as in
// sqrt(t) x at t = 0.
HD double chain(double outer, double inner) { return outer == 0 || inner == 0 ? 0 : outer * inner; }

// Runs the instructions, on either back end.
struct Program {
  const Instruction* instructions = nullptr;
  int count = 0;

  // Only a program with a periodic_length needs the box.
  template <int N>
  HD Dual<N> run(const double* variables, const Box* box = nullptr) const {
    Dual<N> stack[stack_max];
    stack[0] = {};
    int size = 0;
    for (int at = 0; at < count; ++at) {
      const Instruction next = instructions[at];
      const int operands = operand_count(next.op);
      size += 1 - operands;
      Dual<N>& top = stack[size - 1];
      top = operands == 0                    ? leaf<N>(next, variables)
            : next.op == Op::select          ? stack[top.value != 0 ? size : size + 1]
            : next.op == Op::periodic_length ? periodic_length(&top, *box)
                                             : combine(next.op, top, operands == 2 ? stack[size] : Dual<N>{});
    }
    // A NaN value makes the slopes NaN too, though that of log(-1), for one, comes out finite.
    for (double& slope : stack[0].slope) slope = stack[0].value == stack[0].value ? slope : NAN;
    return stack[0];
  }

 private:
  template <int N>
  HD static Dual<N> leaf(Instruction leaf, const double* variables) {
    if (leaf.op == Op::constant) return {leaf.constant, {}};
    Dual<N> result{variables[leaf.variable], {}};
    for (int k = 0; k < N; ++k) result.slope[k] = static_cast<int>(leaf.variable) == k ? 1 : 0;
    return result;
  }

  // Of the nearest image of a vector. Whole edges are taken off it from the last to the first.
  template <int N>
  HD static Dual<N> periodic_length(const Dual<N>* parts, const Box& box) {
    Vec3d apart{parts[0].value, parts[1].value, parts[2].value};
    for (int axis = box.dimensions - 1; axis >= 0; --axis) {
      Vec3d edges{};
      edges[axis] = box.periodic[axis] != 0 ? math::rint(apart[axis] / box.lengths[axis]) : 0;
      apart -= box.to_cartesian(edges);
    }
    Dual<N> result{norm(apart), {}};
    for (int k = 0; k < N && result.value != 0; ++k)
      result.slope[k] =
          dot(apart, Vec3d{parts[0].slope[k], parts[1].slope[k], parts[2].slope[k]}) / result.value;
    return result;
  }

  template <int N>
  HD static Dual<N> combine(Op op, Dual<N> a, Dual<N> b) {
    bool second_varies = false;
    for (int k = 0; k < N; ++k) second_varies |= b.slope[k] != 0;
    const Partials partials = apply(op, a.value, b.value, second_varies);
    Dual<N> result{partials.value, {}};
    for (int k = 0; k < N; ++k) {
      result.slope[k] = chain(partials.by_first, a.slope[k]) + chain(partials.by_second, b.slope[k]);
    }
    return result;
  }
};

}  // namespace perdure::engine::formula
