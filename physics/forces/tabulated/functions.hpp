#pragma once

// The functions that a formula may call, and the instructions that they become.

#include <string_view>
#include <vector>

#include "physics/forces/tabulated/program.hpp"

namespace perdure::engine::formula {

struct Function {
  std::string_view name;
  std::size_t arguments;
  std::vector<Instruction> steps;  // which follow those of the arguments

  std::string_view arguments_in_words() const;
};

const std::vector<Function>& functions();
const Function* find_function(std::string_view name);

// Appends an instruction. If its operands are constants, its result takes their place.
void append_folded(std::vector<Instruction>& code, Instruction next);

// Removes the last six values, which are two points. Returns the instructions for their three differences.
std::vector<Instruction> take_differences(std::vector<Instruction>& code);

}  // namespace perdure::engine::formula
