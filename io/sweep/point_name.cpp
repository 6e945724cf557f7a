#include "io/sweep/point_name.hpp"

#include <xxhash.h>

#include <algorithm>

#include "io/config/toml.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t spelling_max = 32, readable_name_max = 110;

bool is_lower_case(char c) { return c >= 'a' && c <= 'z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter_or_digit(char c) { return is_lower_case(c) || is_digit(c) || (c >= 'A' && c <= 'Z'); }
bool is_name_character(char c) { return is_letter_or_digit(c) || c == '_' || c == '.' || c == '-'; }

// Each run of other characters becomes one underscore.
std::string safe_for_a_name(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (is_name_character(c)) {
      safe += c;
    } else if (!safe.empty() && safe.back() != '_') {
      safe += '_';
    }
  }
  safe.resize(std::min(safe.find_last_not_of('_') + 1, spelling_max));
  return safe;
}

std::string last_parts(const SweptKey& key, std::size_t count) {
  std::string label;
  for (std::size_t i = key.parts.size() - std::min(count, key.parts.size()); i < key.parts.size(); ++i)
    label += (label.empty() ? "" : ".") + key.parts[i];
  return label;
}

// Whether a label says too little alone, such as the index of `cells.0`, the type of `params.A.B` or the end
// of a ramp.
bool is_uninformative(const std::string& label) {
  return label.empty() || !is_lower_case(label.front()) || label == "from" || label == "to" ||
         label == "replica";
}

// A spelling that no other value has, even where a file system ignores case; else nothing.
std::string plain_spelling(const Setting& value) {
  using Kind = Setting::Kind;
  if (value.kind() == Kind::table) return "";
  if (value.kind() == Kind::text) {
    const std::string& text = value.text();
    const bool is_word =
        !text.empty() && is_lower_case(text.front()) && text.size() <= spelling_max &&
        std::ranges::all_of(text, [](char c) { return is_name_character(c) && (c < 'A' || c > 'Z'); });
    return is_word && text != "true" && text != "false" ? text : "";
  }
  if (value.kind() != Kind::list) return toml_text(value);
  std::string spelling;
  for (const Setting& item : value.list()) {
    if (value.list().size() < 2 || (item.kind() != Kind::integer && item.kind() != Kind::real)) return "";
    spelling += (spelling.empty() ? "" : "x") + toml_text(item);
  }
  return spelling;
}

}  // namespace

void choose_labels(std::vector<SweptKey>& keys) {
  for (SweptKey& key : keys) {
    for (std::size_t count = 1; count <= key.parts.size(); ++count) {
      key.label = last_parts(key, count);
      const auto has_same_ending = [&](const SweptKey& other) {
        return last_parts(other, count) == key.label;
      };
      if (!is_uninformative(key.label) && std::ranges::count_if(keys, has_same_ending) == 1) break;
    }
  }
}

std::string point_name(const std::vector<SweptKey>& keys, const std::vector<Setting>& values,
                       std::int64_t replica) {
  std::string name, exact;
  bool is_plain = true;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string spelling = plain_spelling(values[i]), text = toml_text(values[i]);
    name +=
        safe_for_a_name(keys[i].label) + "=" + (spelling.empty() ? safe_for_a_name(text) : spelling) + ",";
    exact += keys[i].label + "=" + text + "\n";
    is_plain = is_plain && !spelling.empty();
  }
  if (!name.empty() && !is_letter_or_digit(name.front())) name.front() = '_';
  if (!is_plain || name.size() > readable_name_max) {
    name.resize(std::min(name.size() - 1, readable_name_max));
    name += fmt::format(",{:012x},", XXH3_64bits(exact.data(), exact.size()) >> 16);
  }
  return fmt::format("{}replica={}", name, replica);
}

std::int64_t point_seed(std::int64_t base_seed, const std::string& name) {
  const std::string text = fmt::format("{} {}", base_seed, name);
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) >> 16);
}

}  // namespace perdure::engine
