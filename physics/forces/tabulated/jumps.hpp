#pragma once

#include <functional>
#include <optional>

#include "physics/forces/tabulated/program.hpp"

namespace perdure::engine::formula {

// False if it has none of the operations that can make a jump.
bool may_jump(const Program& program);

struct Jump {
  double at, height;
};

// The first jump of a function from 0 to 1, which gives its value and slope. A pole or a kink is none, nor is
// what a rounded constant leaves where two pieces meet.
std::optional<Jump> find_jump(const std::function<Dual<1>(double)>& function);

}  // namespace perdure::engine::formula
