#pragma once

// Makes a user's text safe to show in a message.

#include <string>
#include <string_view>

namespace perdure::engine {

// Escapes control characters and broken UTF-8, and cuts a long text short.
std::string printable(std::string_view text, std::size_t bytes_max = 200);

// Makes the word printable, and puts it in double quotes.
std::string in_quotes(std::string_view word);

bool is_utf8(std::string_view text);

// The bytes in the UTF-8 character that starts the text, or 0 if it is malformed. This allocates nothing.
std::size_t first_character_size(std::string_view text);

}  // namespace perdure::engine
