#include "tools/sweep/dropped_overrides.hpp"

#include <map>

#include "io/config/toml.hpp"
#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

using ValuesByKey = std::map<std::string, std::string>;

void add_values(const Setting& setting, ValuesByKey& values) {
  const bool is_list = setting.kind() == Setting::Kind::list;
  if (!is_list && setting.kind() != Setting::Kind::table) {
    values[setting.key()] = toml_text(setting);
    return;
  }
  for (const Setting& child : is_list ? setting.list() : setting.entries()) add_values(child, values);
}

// Those that decide a point's results. [sweep] only decides which points there are.
ValuesByKey deciding_values(const std::string& path, const std::vector<std::string>& overrides) {
  const Setting root = read_config_draft(path, "", overrides).finish();
  ValuesByKey values;
  for (const Setting& entry : root.entries()) {
    const std::string& name = entry.name();
    if (name != "sweep" && name != "checkpoint" && name != "tuning" && name != "watchdog")
      add_values(entry, values);
  }
  return values;
}

// The edits that a single run of 0.1.0 takes unasked too.
bool is_usual_edit(const std::string& key, const std::string& before, const std::string& now,
                   const ValuesByKey& all) {
  if (before == "not set" || key.ends_with(".equilibration_steps")) return true;
  int last = 0;
  while (all.contains(fmt::format("stage.{}.steps", last + 1))) ++last;
  return key == fmt::format("stage.{}.steps", last) && parse_integer(now) > parse_integer(before);
}

}  // namespace

void refuse_dropped_overrides(const files::Path& directory, const StoredSweep& stored,
                              const std::string& path, const std::vector<std::string>& overrides) {
  if (!stored.config || stored.overrides == overrides) return;
  // The config as it would be had nothing been dropped. Without a record, any stored value may be from a
  // --set.
  std::vector<std::string> all = stored.overrides.value_or(std::vector<std::string>());
  all.insert(all.end(), overrides.begin(), overrides.end());
  constexpr const char* advice = "Give it again, or add --accept-config-change if the change is meant";
  ValuesByKey before;
  try {
    before = deciding_values(stored.overrides ? path : sweep_config_path(directory).string(), all);
  } catch (const Failure& failure) {
    fail(failure.code(), "{}\nThat is with what was given to the sweep before. {}", failure.what(), advice);
  }
  ValuesByKey now = deciding_values(path, overrides);
  for (const auto& [key, value] : now) before.try_emplace(key, "not set");
  for (const auto& [key, value] : before) {
    const std::string& current = now.try_emplace(key, "not set").first->second;
    if (current == value || (!stored.overrides && key.ends_with(".file")))
      continue;  // stored as absolute paths
    if (!stored.overrides && is_usual_edit(key, value, current, before)) continue;
    fail(Exit::bad_input, "{} was {} in this sweep, and is now {}: {}. {}", printable(key), printable(value),
         printable(current),
         stored.overrides ? "an earlier --set is missing" : "an earlier --set may be missing", advice);
  }
}

}  // namespace perdure::engine
