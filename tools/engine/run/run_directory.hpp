// Which directory a run takes, and what it must not find there.
#pragma once

#include "io/config/config.hpp"
#include "runtime/files.hpp"

namespace perdure {

// The one given, or else the config's name with .run.
files::Path run_directory_of(const std::string& config_path, const std::string& given);

// Exit 2 if the run would write over one of its inputs, or over a file in a directory that never held a run.
void require_nothing_in_the_way(const Config& config, const files::Path& directory);

}  // namespace perdure
