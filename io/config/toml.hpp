#pragma once

// Parses a config file, and applies the overrides of --set to it.

#include <memory>
#include <string>
#include <string_view>

#include "runtime/settings/setting_draft.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine {

// Tables and arrays nest no deeper than this.
inline constexpr int nesting_max = 24;

// A TOML document as a table. Bad syntax is an input error that gives the line and the column.
Draft parse_toml(std::string_view text, const std::shared_ptr<const SettingSource>& source);

// A config file with the overrides of --set. Its paths are relative to `folder`.
Draft read_config_draft(const std::string& path, const std::string& folder,
                        const std::vector<std::string>& overrides);
std::string read_config_text(const std::string& path);
std::string folder_of(const std::string& path);

// Applies one KEY=VALUE of --set. Paths in the value are relative to `folder`.
void apply_override(Draft& root, std::string_view assignment, const std::string& folder);

// The parts of a dotted key as --set takes it; none if the key is malformed.
std::vector<std::string> key_parts(const std::string& key);

// The value at a key, which is added if it is missing. Errors are reported as those of `source`.
Draft& find_or_add(Draft& root, const std::vector<std::string>& parts,
                   const std::shared_ptr<const SettingSource>& source);

}  // namespace perdure::engine
