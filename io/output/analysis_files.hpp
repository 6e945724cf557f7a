#pragma once

#include <optional>
#include <string>
#include <vector>

#include "physics/analysis/spec.hpp"
#include "runtime/os/files.hpp"

// The files analysis/<name>.csv of a run directory.
namespace perdure::engine {

inline constexpr const char* analysis_folder_name = "analysis";

files::Path analysis_path(const files::Path& run_directory, const std::string& name);
std::string analysis_csv(const AnalysisTable& table);

// Each file appears whole, and durably. One that is up to date is left alone.
void publish_analyses(const files::Path& run_directory, const std::vector<AnalysisTable>& tables);

// Saves the results of an earlier analysis of this name from being overwritten. Returns where they went.
std::optional<files::Path> set_aside_analysis(const files::Path& run_directory, const std::string& name);

}  // namespace perdure::engine
