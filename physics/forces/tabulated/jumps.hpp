#pragma once

// Finds where a formula's value jumps.

#include <functional>
#include <optional>

#include "physics/forces/tabulated/program.hpp"

namespace perdure::engine::formula {

// False if it has none of the operations that can make a jump.
bool may_jump(const Program& program);

struct Jump {
  double at, height;
};

// The first jump between 0 and 1 of a function that gives its value and slope. A pole or a kink is no
// jump, nor is the tiny step that a rounded constant leaves where two pieces meet.
std::optional<Jump> find_jump(const std::function<Dual<1>(double)>& function);

}  // namespace perdure::engine::formula
