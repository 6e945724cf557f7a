#include <algorithm>

#include "io/config/config.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine {
namespace {

using Kind = Setting::Kind;

bool is_table(const Setting& setting) { return setting.kind() == Kind::table; }

bool is_list_of_tables(const Setting& setting) {
  return setting.kind() == Kind::list && !setting.list().empty() &&
         std::ranges::all_of(setting.list(), is_table);
}

// A table that holds only tables is spread over dotted keys: params.A.B = { ... }.
std::string lines_of(const Setting& table, const std::string& prefix = "") {
  std::string text;
  for (const Setting& entry : table.entries()) {
    const std::string key = child_key(prefix, entry.name());
    const bool spread =
        is_table(entry) && !entry.entries().empty() && std::ranges::all_of(entry.entries(), is_table);
    text += spread ? lines_of(entry, key) : key + " = " + toml_text(entry, FileNames::absolute) + "\n";
  }
  return text;
}

}  // namespace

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
      values += entry.key() + " = " + toml_text(entry, FileNames::absolute) + "\n";
    }
  }
  return values + tables + lists;
}

}  // namespace perdure::engine
