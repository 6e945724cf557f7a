#include "tools/engine/cli/given_paths.hpp"

#include <filesystem>

#include "io/results/analysis_files.hpp"
#include "io/results/averages.hpp"
#include "io/storage/checkpoint.hpp"
#include "io/storage/thermo_log.hpp"
#include "io/text/input_file.hpp"
#include "runtime/quote.hpp"
#include "tools/engine/sweep/manifest.hpp"

namespace perdure {
namespace {

bool is_table_of_a_run(const files::Path& file) {
  const files::Path folder = file.parent_path();
  if (file.filename() == thermo_file_name || file.filename() == averages_file_name)
    return files::exists(checkpoint_folder(folder));
  return folder.filename() == analysis_folder_name && files::exists(checkpoint_folder(folder.parent_path()));
}

}  // namespace

void require_directory(const files::Path& path) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) return;
  std::string hint = std::filesystem::exists(path, unknown) ? ": that is a file" : "";
  for (const char* ending : {".run", ".sweep"}) {
    const files::Path usual = path.stem().string() + ending;
    if (!std::filesystem::is_directory(usual, unknown)) continue;
    hint += fmt::format("; did you mean {}?", printable(usual.string()));
    break;
  }
  fail(Exit::bad_input, "there is no run directory {}{}", printable(path.string(), 1000), hint);
}

void refuse_sweep_directory(const files::Path& path) {
  if (!is_sweep_directory(path)) return;
  fail(Exit::bad_input, "{} is a sweep's directory; give that of a point in it",
       printable(path.string(), 1000));
}

void check_csv_path(const files::Path& path, std::string_view header) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return;
  const auto refuse = [&](const char* why) {
    fail(Exit::bad_input, "cannot write the table to {}: that would replace {}",
         printable(path.string(), 1000), why);
  };
  if (is_table_of_a_run(std::filesystem::canonical(path, unknown))) refuse("a file of a run");
  if (path.extension() == ".csv") return;
  const std::string_view first_column = header.substr(0, header.find(',') + 1);
  const std::string head = InputFile(path).head(first_column.size());
  if (!head.empty() && head != first_column) refuse("another kind of file");
}

}  // namespace perdure
