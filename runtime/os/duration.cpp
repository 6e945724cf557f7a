#include "runtime/os/duration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace perdure::engine {
namespace {

constexpr std::string_view digits = "0123456789";

// Removes and returns the leading characters that are in the set.
std::string_view take(std::string_view& text, std::string_view set) {
  const std::string_view head = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(head.size());
  return head;
}

std::optional<double> number(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

std::optional<double> with_units(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"d", 86400}, {"h", 3600}, {"min", 60}, {"m", 60}, {"s", 1}, {"ms", 1e-3}}};
  double seconds = 0;
  double previous = 1e9;
  do {
    const auto count = number(take(text, "0123456789."));
    take(text, " ");
    const std::string_view name = take(text, "dhmins");
    take(text, " ");
    const auto* unit = std::ranges::find_if(units, [&](const auto& known) { return known.first == name; });
    if (!count || unit == units.end() || unit->second >= previous) return std::nullopt;
    previous = unit->second;
    seconds += *count * unit->second;
  } while (!text.empty());
  return seconds;
}

std::optional<double> as_clock(std::string_view text) {
  const bool has_days = text.find('-') != std::string_view::npos;
  const auto colons = std::ranges::count(text, ':');
  if (colons > 2 || (has_days && colons != 2)) return std::nullopt;
  auto total = number(take(text, digits));
  for (bool hours_next = has_days; total && !text.empty(); hours_next = false) {
    if (text[0] != (hours_next ? '-' : ':')) return std::nullopt;
    text.remove_prefix(1);
    const double base = hours_next ? 24 : 60;
    const auto field = number(take(text, digits));
    if (!field || *field >= base) return std::nullopt;
    total = *total * base + *field;
  }
  return total;
}

}  // namespace

std::optional<double> parse_duration(std::string_view text) {
  const auto seconds = text.find(':') == std::string_view::npos ? with_units(text) : as_clock(text);
  return seconds && *seconds <= 1e9 ? seconds : std::nullopt;
}

}  // namespace perdure::engine
