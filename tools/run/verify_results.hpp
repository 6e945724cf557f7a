// Checks the results that are made from other files: averages.csv from the log, analysis/ from a checkpoint.
#pragma once

#include "io/output/verify_files.hpp"
#include "io/storage/checkpoint.hpp"

namespace perdure::engine {

// `reports` are those of verify_files. Exit 2 if this engine cannot plan the run's config.
std::vector<FileReport> verify_results(const files::Path& directory, const std::vector<FileReport>& reports);

}  // namespace perdure::engine
