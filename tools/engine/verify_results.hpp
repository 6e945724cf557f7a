// Checks the results that are made from other files: averages.csv from the log, analysis/ from a checkpoint.
#pragma once

#include "io/storage/checkpoint.hpp"
#include "io/storage/verify_files.hpp"

namespace perdure {

// `reports` are those of verify_files. Exit 2 if this engine cannot plan the run's config.
std::vector<FileReport> verify_results(const files::Path& directory, const std::vector<FileReport>& reports);

}  // namespace perdure
