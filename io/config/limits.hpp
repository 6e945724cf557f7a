#pragma once

// The limits on names, boxes and numbers, which are the same in a config and in a file.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "physics/system/box.hpp"

namespace perdure::engine {

// Each returns the reason why its argument cannot be used, or an empty text if it can.
std::string name_problem(std::string_view name);
std::string names_problem(const std::vector<std::string>& names);
std::string box_problem(const Box& box);

// The value in single precision, or nothing if it is too large for that.
std::optional<Real> checked_single(double value);
// The same for a mass or a diameter, which must lie between 1e-30 and 1e30.
std::optional<Real> checked_size(double value);

}  // namespace perdure::engine
