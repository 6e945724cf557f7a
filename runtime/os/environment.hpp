#pragma once

// A copy of the environment variables, so that the code that reads them can be tested on made-up ones.

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace perdure::engine {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment process_environment();

// Returns an empty text if the variable is not set.
std::string_view variable_in(const Environment& environment, std::string_view name);

// Returns nothing unless the text is digits alone, and fits an int.
std::optional<int> whole_number(std::string_view text);

}  // namespace perdure::engine
