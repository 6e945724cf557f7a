#include "io/text/words.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace perdure::engine {
namespace {

std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

template <class T>
std::optional<T> whole_word(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

// The bytes of white space at this place: 0, 1, or 2 for a no-break space.
std::size_t space_at(std::string_view text, std::size_t i) {
  const char c = text[i];
  if (c == ' ' || (c >= '\t' && c <= '\r')) return 1;
  return c == '\xC2' && text.substr(i).starts_with("\xC2\xA0") ? 2 : 0;
}

}  // namespace

std::optional<double> parse_real(std::string_view word) {
  word = without_plus(word);
  auto value = whole_word<double>(word);
  if (const std::size_t exponent = value ? std::string_view::npos : word.find_first_of("dD");
      exponent != std::string_view::npos) {
    std::string plain(word);
    plain[exponent] = 'e';
    value = whole_word<double>(plain);
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (const auto value = whole_word<std::int64_t>(without_plus(word))) return value;
  const auto value = parse_real(word);
  if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && space_at(text, 0) != 0) text.remove_prefix(space_at(text, 0));
  while (!text.empty()) {
    const std::size_t last = text.size() - (text.ends_with("\xC2\xA0") ? 2 : 1);
    if (space_at(text, last) == 0) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string lowered(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::string comma_list(const std::vector<std::string>& parts) {
  std::string list;
  for (const std::string& part : parts) list.append(list.empty() ? "" : ", ").append(part);
  return list;
}

void split_words(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  for (std::size_t i = 0; i < text.size();) {
    const std::size_t start = i;
    while (i < text.size() && space_at(text, i) == 0) ++i;
    if (i > start) words.push_back(text.substr(start, i - start));
    if (i < text.size()) i += space_at(text, i);
  }
}

}  // namespace perdure::engine
