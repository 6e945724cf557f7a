#pragma once

// Finds the format of a file that holds a system.

#include <optional>
#include <string>

#include "io/config/file_format.hpp"

namespace perdure::engine {

// Goes by the name's ending alone.
std::optional<FileFormat> format_of_name(std::string name);
// Goes by the first bytes, then by the name's ending, and then by the first line.
FileFormat detect_format(const std::string& path);

}  // namespace perdure::engine
