#pragma once

#include <string_view>

#include "runtime/files.hpp"

// Checks of the paths on a command line, each with exit 2.
namespace perdure {

// That of a run or a sweep.
void require_directory(const files::Path& path);

// For the commands that take one run.
void refuse_sweep_directory(const files::Path& path);

// A slip of the hand must not replace a config or a run's results. Under another name than *.csv, an
// earlier table is known by its first column.
void check_csv_path(const files::Path& path, std::string_view header);

}  // namespace perdure
