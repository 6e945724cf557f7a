#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The file or the option in which settings were written.
struct SettingSource {
  std::string name;    // "melt.toml" or "--set"
  std::string folder;  // paths in the settings are relative to this
};

// A setting that is still being built or edited. finish() turns it into a Setting:
//   Draft::table({{"kind", "lj"}, {"cutoff", 2.5}, {"cells", Draft::list({4, 4, 4})}}).finish()
struct Draft {
  Setting::Kind kind = Setting::Kind::table;
  std::int64_t integer = 0;  // also holds a boolean
  double real = 0;
  std::string text;
  std::vector<Draft> children;

  std::string name;                             // within a table
  std::shared_ptr<const SettingSource> source;  // if null, that of the parent
  int line = 0;                                 // 0 if it is not from a file
  std::optional<Setting> kept;                  // see keeping()

  Draft() = default;
  // NOLINTBEGIN(google-explicit-constructor): values are written as literals
  Draft(bool value) : kind(Setting::Kind::boolean), integer(value ? 1 : 0) {}
  Draft(int value) : kind(Setting::Kind::integer), integer(value) {}
  Draft(std::int64_t value) : kind(Setting::Kind::integer), integer(value) {}
  Draft(double value) : kind(Setting::Kind::real), real(value) {}
  Draft(const char* value) : kind(Setting::Kind::text), text(value) {}
  Draft(std::string value) : kind(Setting::Kind::text), text(std::move(value)) {}
  // NOLINTEND(google-explicit-constructor)

  static Draft list(std::vector<Draft> items);
  static Draft table(std::initializer_list<std::pair<std::string, Draft>> entries);
  // An entry of a table that finishes as this very setting, with its name, key and place.
  static Draft keeping(const Setting& entry);

  Draft* find(std::string_view entry);
  // Adds an entry to a table, or replaces it.
  Draft& set(const std::string& entry, Draft value);

  // `key` is the dotted key of this value, such as "force.0".
  Setting finish(const std::string& key = "") const;
};

}  // namespace perdure::engine
