#include "physics/forces/tabulated/formula_text.hpp"

#include "physics/forces/tabulated/formula.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::formula {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c); }

std::size_t end_of_space(std::string_view text, std::size_t at) {
  while (at < text.size() && is_space(text[at])) ++at;
  return at;
}

}  // namespace

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && is_in_word(text[at])) ++at;
  return at;
}

std::vector<Definition> definitions_in(std::string_view text) {
  std::vector<Definition> definitions;
  for (std::size_t mark = text.find(';'); mark < text.size(); mark = text.find(';', mark + 1)) {
    const std::size_t start = end_of_space(text, mark + 1), end = end_of_word(text, start);
    if (start == text.size() || text[start] == ';') continue;
    const std::size_t sign = end_of_space(text, end);
    if (!is_letter(text[start]) || !text.substr(sign).starts_with('='))
      refuse_at(text, start, "expected a definition after \";\", such as s = r / sigma");
    definitions.push_back({text.substr(start, end - start), sign + 1});
  }
  return definitions;
}

// On one line, a character for each byte.
void refuse_at(std::string_view text, std::size_t column, const std::string& why) {
  constexpr std::size_t reach = 50;
  const std::size_t start = column > reach ? column - reach : 0;
  std::string shown(text.substr(start, 2 * reach));
  for (char& c : shown) c = is_space(c) ? ' ' : c >= ' ' && c <= '~' ? c : '?';
  const std::string_view before = start > 0 ? "..." : "",
                         after = start + shown.size() < text.size() ? "..." : "";
  refuse_input("column {}: {}\n  {}{}{}\n  {}^", column + 1, why, before, shown, after,
               std::string(before.size() + column - start, ' '));
}

bool mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
    const bool begins_word = at == 0 || !is_in_word(text[at - 1]);
    if (begins_word && end_of_word(text, at) == at + name.size()) return true;
  }
  return false;
}

std::string renamed(std::string_view text, const std::map<std::string, std::string>& names) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::max(end_of_word(text, at), at + 1);
    const std::string word(text.substr(at, end - at));
    const bool is_exponent = at > 0 && text[at - 1] == '.';  // as in 1.e-3
    const bool is_value = !is_exponent && !text.substr(end_of_space(text, end)).starts_with('(');
    result += is_value && names.contains(word) ? names.at(word) : word;
    at = end;
  }
  return result;
}

}  // namespace perdure::engine::formula
