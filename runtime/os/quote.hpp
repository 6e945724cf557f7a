#pragma once

#include <string>
#include <string_view>

namespace perdure::engine {

// A user's text, made safe for a terminal: control characters and broken UTF-8 escaped, a long text cut.
std::string printable(std::string_view text, std::size_t bytes_max = 200);

// A user's word, printable and in double quotes.
std::string in_quotes(std::string_view word);

bool is_utf8(std::string_view text);

}  // namespace perdure::engine
