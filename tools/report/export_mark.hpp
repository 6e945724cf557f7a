#pragma once

#include <string>

#include "runtime/os/files.hpp"

// An export carries a hash of its contents and its run in an extended attribute, since its formats have no
// room for one. Where the file system keeps no such attributes, no file is marked.
namespace perdure::engine {

void mark_as_export(const files::Path& path, const std::string& hash, const files::Path& run);

// Whether the file is an export of this run that nobody has changed since.
bool is_marked_as_export(const files::Path& path, const std::string& hash, const files::Path& run);

}  // namespace perdure::engine
