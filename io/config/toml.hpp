#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/setting_draft.hpp"

namespace perdure {

// Tables and arrays nest no deeper than this.
inline constexpr int nesting_max = 24;

// A TOML document as a table. Bad syntax is exit 2, with the line and the column.
Draft parse_toml(std::string_view text, const std::shared_ptr<const SettingSource>& source);

// Applies one KEY=VALUE of --set. Paths in the value are relative to `folder`.
void apply_override(Draft& root, std::string_view assignment, const std::string& folder);

// A boolean, number or text as TOML. Equal numbers give the same text: 1 and 1.0 are both "1".
std::string scalar_text(const Setting& setting);

// Whether a setting names a file to read.
inline bool is_file_key(const Setting& setting) {
  return setting.name() == "file" && setting.kind() == Setting::Kind::text;
}

}  // namespace perdure
