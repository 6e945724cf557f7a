#pragma once

// Splits text into words, and parses words as numbers.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/os/quote.hpp"

namespace perdure::engine {

// The whole word as a finite number, in any locale. Takes a leading + and Fortran's 1.0D+00.
std::optional<double> parse_real(std::string_view word);

// The whole word as an integer. A whole real such as 3.0 or 1e3 is one too.
std::optional<std::int64_t> parse_integer(std::string_view word);

// Some editors begin a UTF-8 file with this mark.
std::string_view without_byte_order_mark(std::string_view text);
std::string_view trimmed(std::string_view text);

std::string lowered(std::string_view text);

std::string comma_list(const std::vector<std::string>& parts);

// Replaces `words` with the parts of the text between spaces, tabs and no-break spaces.
void split_words(std::string_view text, std::vector<std::string_view>& words);

}  // namespace perdure::engine
