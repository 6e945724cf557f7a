#include "io/output/analysis_files.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/csv.hpp"

namespace perdure::engine {
namespace {

// Counts stay whole, where the shortest form would be 1e+05.
std::string analysis_cell(double value) {
  if (std::isnan(value)) return "";
  const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p63;
  return is_whole ? std::to_string(static_cast<std::int64_t>(value)) : csv_number(value);
}

}  // namespace

files::Path analysis_path(const files::Path& run_directory, const std::string& name) {
  return run_directory / analysis_folder_name / (name + ".csv");
}

std::string analysis_csv(const AnalysisTable& table) {
  std::string text;
  for (const std::string& column : table.columns) text += csv_text(column) + ',';
  text.back() = '\n';
  for (const std::vector<double>& row : table.rows) {
    for (const double value : row) text += analysis_cell(value) + ',';
    text.back() = '\n';
  }
  return text;
}

void publish_analyses(const files::Path& run_directory, const std::vector<AnalysisTable>& tables) {
  if (tables.empty()) return;
  files::make_directories(run_directory / analysis_folder_name);
  for (const AnalysisTable& table : tables) {
    const files::Path path = analysis_path(run_directory, table.name);
    if (const std::string text = analysis_csv(table); files::read(path) != text) files::publish(path, text);
  }
}

std::optional<files::Path> set_aside_analysis(const files::Path& run_directory, const std::string& name) {
  const files::Path path = analysis_path(run_directory, name);
  const bool has_rows = std::ranges::count(files::read(path).value_or(""), '\n') > 1;
  return has_rows ? std::optional(files::set_aside(path, "earlier")) : std::nullopt;
}

}  // namespace perdure::engine
