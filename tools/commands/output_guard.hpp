#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "runtime/os/files.hpp"
#include "runtime/settings/setting.hpp"

// Checks the path of a file that a command is told to write, so that a typing mistake overwrites nothing of
// value.
namespace perdure::engine {

struct OutputFile {
  files::Path path;
  std::string_view kind;  // "report", "export", "table"
  // Whether a file that is there already is an earlier output of this command, and may be replaced.
  std::function<bool()> is_earlier_output;
  std::string_view remedy = "remove it first";
  std::vector<files::Path> inputs = {};  // of the command itself
  std::vector<files::Path> runs = {};    // the directories that it reads
};

// Exit 2 if the path is that of a run's or a sweep's own file, of an input of the command or of a run nearby,
// or of anything else but an earlier output or an empty file.
void check_output_file(const OutputFile& output);

// The values of all the `file` keys of a config.
std::vector<files::Path> files_named_in(const Setting& config);

// For a CSV file, which may also be a pipe or a device. An earlier table has `columns` in its first line.
void check_table_path(const files::Path& path, std::string_view columns, std::vector<files::Path> inputs,
                      std::vector<files::Path> runs = {});

}  // namespace perdure::engine
