#include "io/config/config_changes.hpp"

#include <map>

#include "io/config/toml.hpp"

namespace perdure::engine {
namespace {

void visit_values(const Setting& setting, const auto& visit) {
  using enum Setting::Kind;
  if (setting.kind() == table && !setting.entries().empty()) {
    for (const Setting& entry : setting.entries()) visit_values(entry, visit);
  } else if (setting.kind() == list && !setting.list().empty() && setting.list().front().kind() == table) {
    for (const Setting& item : setting.list()) visit_values(item, visit);
  } else {
    visit(setting);
  }
}

}  // namespace

std::vector<ConfigChange> changes_between(const Setting& before, const Setting& after) {
  std::map<std::string, ConfigChange> all;
  visit_values(before, [&](const Setting& value) { all[value.key()].before = toml_text(value); });
  visit_values(after, [&](const Setting& value) { all[value.key()].after = toml_text(value); });
  std::vector<ConfigChange> changes;
  for (const auto& [key, values] : all) {
    if (values.before != values.after) changes.push_back({key, values.before, values.after});
  }
  return changes;
}

bool keys_overlap(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return b.starts_with(a) && (a.size() == b.size() || b[a.size()] == '.');
}

}  // namespace perdure::engine
