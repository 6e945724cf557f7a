#pragma once

// Writes settings and their keys as TOML.

#include <string>
#include <string_view>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// How toml_text writes the values that name files.
enum class FileNames { as_written, absolute };

// Any setting, on one line. Equal settings give the same text: 1 and 1.0 are both "1".
std::string toml_text(const Setting& setting, FileNames file_names = FileNames::as_written);

// A text in double quotes, with TOML's escapes.
std::string toml_string(std::string_view text);

// The dotted key of an entry of `parent`. The name is quoted if TOML needs that.
std::string child_key(const std::string& parent, std::string_view name);

// Whether a setting names a file to read.
bool is_file_key(const Setting& setting);
// The same for a dotted key.
bool is_file_key(std::string_view key);

}  // namespace perdure::engine
