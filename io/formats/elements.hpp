#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace perdure {

// The standard atomic weight of an element such as "Cu", up to uranium.
std::optional<double> atomic_weight(std::string_view symbol);

// Empty for a number beyond the table.
std::string_view element_symbol(std::int64_t atomic_number);

}  // namespace perdure
