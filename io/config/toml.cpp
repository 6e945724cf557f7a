#include "io/config/toml.hpp"

// The parser asserts on some malformed keys, just before it would report them.
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32
#include <toml++/toml.h>

#include <algorithm>

#include "runtime/failure.hpp"
#include "runtime/quote.hpp"

namespace perdure {
namespace {

// The place just after the string or comment that starts at `at`.
std::size_t skip_text(std::string_view text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size());
  const char quote = text[at];
  const std::string triple(3, quote);
  const bool is_long = text.substr(at).starts_with(triple);
  for (at += is_long ? 3 : 1; at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (is_long && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size());
    } else if (!is_long && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    }
  }
  return text.size();
}

// toml++ bounds the nesting of brackets, but recurses without limit over the parts of a dotted key.
void check_keys(std::string_view text, const std::string& name) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '\n' || c == ',' || c == '=') dots = 0;
    if (c == '.' && ++dots >= nesting_max) {
      fail(Exit::bad_input, "{}:{}: a key has more than {} parts", name,
           1 + std::ranges::count(text.substr(0, at), '\n'), nesting_max);
    }
    at = c == '#' || c == '"' || c == '\'' ? skip_text(text, at) : at + 1;
  }
}

Draft converted(const toml::node& node, const std::string& name, int depth) {
  const int line = static_cast<int>(node.source().begin.line);
  if (depth > nesting_max) fail(Exit::bad_input, "{}:{}: nested more than {} deep", name, line, nesting_max);
  Draft result;
  if (const auto* table = node.as_table()) {
    for (const auto& [key, value] : *table) {
      result.children.push_back(converted(value, name, depth + 1));
      result.children.back().name = key.str();
    }
  } else if (const auto* array = node.as_array()) {
    result.kind = Setting::Kind::list;
    for (const auto& value : *array) result.children.push_back(converted(value, name, depth + 1));
  } else if (const auto* text = node.as_string()) {
    result = text->get();
  } else if (const auto* integer = node.as_integer()) {
    result = integer->get();
  } else if (const auto* real = node.as_floating_point()) {
    result = real->get();
  } else if (const auto* boolean = node.as_boolean()) {
    result = boolean->get();
  } else {
    fail(Exit::bad_input, "{}:{}: no key takes a date or a time; put a duration in quotes", name, line);
  }
  result.line = depth == 0 ? 0 : line;
  return result;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace

Draft parse_toml(std::string_view text, const std::shared_ptr<const SettingSource>& source) {
  check_keys(text, source->name);
  try {
    Draft root = converted(toml::parse(text), source->name, 0);
    root.source = source;
    return root;
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    fail(Exit::bad_input, "{}:{}:{}: not valid TOML: {}\n  {}", source->name, line, column,
         printable(error.description()), printable(line_of(text, line)));
  }
}

}  // namespace perdure
