// Which directory a run takes, and what it must not find there.
#pragma once

#include "io/config/config.hpp"
#include "runtime/os/files.hpp"
#include "runtime/recovery/history.hpp"

namespace perdure::engine {

// The one given, or else the config's name with .run.
files::Path run_directory_of(const std::string& config_path, const std::string& given);

// What a run without a checkpoint moves aside: all results where a run has stepped, else only what it writes.
std::vector<std::string> names_to_clear(const Config& config, const History& history);

// Exit 2 if the run would write over one of its inputs, or over a file in a directory that never held a run.
void require_nothing_in_the_way(const Config& config, const files::Path& directory);

}  // namespace perdure::engine
