#pragma once

// The parser of formulas such as "4*epsilon*(r^-12 - r^-6)".

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "physics/forces/tabulated/program.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine::formula {

inline constexpr std::size_t length_max = 4000;
inline constexpr std::size_t instructions_max = 8000;  // with the definitions written out
inline constexpr int nesting_max = 64;

struct Formula {
  std::vector<Instruction> instructions;
  std::vector<std::string> parameters_used;

  Program program() const { return {instructions.data(), static_cast<int>(instructions.size())}; }
};

// Parameters and look-ups in `tables` become constants, and so does whatever is computed from constants
// alone. A mistake is refused, with the text and a caret under the column.
Formula parse(std::string_view text, const std::vector<std::string>& variables,
              const std::map<std::string, double>& parameters = {}, const Setting& tables = {});

// Whether the name stands in the text as a whole word.
bool mentions(std::string_view text, std::string_view name);

// The text with these names replaced. Those of functions stay.
std::string renamed(std::string_view text, const std::map<std::string, std::string>& names);

}  // namespace perdure::engine::formula
