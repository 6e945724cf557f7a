#pragma once

// The characters, words and definitions of a formula's text.

#include <string>
#include <string_view>
#include <vector>

namespace perdure::engine::formula {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 128; }

// Past the letters and digits from `at` on.
std::size_t end_of_word(std::string_view text, std::size_t at);

// A part "name = ..." after a semicolon.
struct Definition {
  std::string_view name;
  std::size_t start;  // just after the equals sign
};

std::vector<Definition> definitions_in(std::string_view text);

// Refuses the formula, and shows the text around the column.
[[noreturn]] void refuse_at(std::string_view text, std::size_t column, const std::string& why);

}  // namespace perdure::engine::formula
