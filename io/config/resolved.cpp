#include <algorithm>
#include <cmath>
#include <filesystem>

#include "io/config/config.hpp"
#include "io/config/toml.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using Kind = Setting::Kind;

bool is_table(const Setting& setting) { return setting.kind() == Kind::table; }

bool is_list_of_tables(const Setting& setting) {
  return setting.kind() == Kind::list && !setting.list().empty() &&
         std::ranges::all_of(setting.list(), is_table);
}

std::string inline_text(const Setting& setting, bool absolute_files = true) {
  if (absolute_files && is_file_key(setting))
    return toml_string(std::filesystem::absolute(setting.path()).string());
  if (setting.kind() != Kind::list && !is_table(setting)) return scalar_text(setting);
  std::string inside;
  for (const Setting& child : is_table(setting) ? setting.entries() : setting.list()) {
    if (!inside.empty()) inside += ", ";
    if (is_table(setting)) inside += child_key("", child.name()) + " = ";
    inside += inline_text(child, absolute_files);
  }
  if (!is_table(setting)) return "[" + inside + "]";
  return inside.empty() ? "{}" : "{ " + inside + " }";
}

// A table that holds only tables is spread over dotted keys: params.A.B = { ... }.
std::string lines_of(const Setting& table, const std::string& prefix = "") {
  std::string text;
  for (const Setting& entry : table.entries()) {
    const std::string key = child_key(prefix, entry.name());
    const bool spread =
        is_table(entry) && !entry.entries().empty() && std::ranges::all_of(entry.entries(), is_table);
    text += spread ? lines_of(entry, key) : key + " = " + inline_text(entry) + "\n";
  }
  return text;
}

}  // namespace

std::string scalar_text(const Setting& setting) {
  if (setting.kind() == Kind::boolean) return setting.boolean() ? "true" : "false";
  if (setting.kind() == Kind::text) return toml_string(setting.text());
  if (setting.kind() == Kind::integer) return std::to_string(setting.integer());
  const double value = setting.real();
  const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p63;
  return is_whole ? std::to_string(setting.integer()) : fmt::format("{}", value);
}

std::string toml_text(const Setting& setting) { return inline_text(setting, false); }

std::string resolved_toml(const Config& config) {
  std::string values;
  std::string tables;
  std::string lists;
  for (const Setting& entry : config.root.entries()) {
    if (is_table(entry)) {
      tables += "\n[" + entry.key() + "]\n" + lines_of(entry);
    } else if (is_list_of_tables(entry)) {
      for (const Setting& item : entry.list()) lists += "\n[[" + entry.key() + "]]\n" + lines_of(item);
    } else {
      values += entry.key() + " = " + inline_text(entry) + "\n";
    }
  }
  return values + tables + lists;
}

}  // namespace perdure::engine
