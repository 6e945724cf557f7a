#include "tools/build/kernel_source.hpp"

#include <algorithm>
#include <optional>
#include <sstream>

#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"
#include "tools/commands/shell.hpp"

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

// What follows "#include" on this line, or nothing.
std::string_view include_operand(std::string_view line) {
  line = without_byte_order_mark(line);
  for (const std::string_view word : {"#", "include"}) {
    line = trimmed(line);
    if (!line.starts_with(word)) return {};
    line.remove_prefix(word.size());
  }
  return trimmed(line);
}

// Searches as the compiler does, but only among the user's files.
std::optional<fs::path> resolve(std::string_view operand, const fs::path& includer,
                                std::vector<fs::path> folders) {
  if (operand[0] == '"') folders.insert(folders.begin(), includer.parent_path());
  const std::string_view name = operand.substr(1, operand.find_first_of("\">", 1) - 1);
  for (const fs::path& folder : folders) {
    if (std::error_code missing; fs::is_regular_file(folder / name, missing)) return folder / name;
  }
  return std::nullopt;
}

std::string escaped(const fs::path& path, std::string_view special) {
  std::string text;
  for (const char letter : path.string()) {
    if (special.find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  return text;
}

}  // namespace

KernelSource::KernelSource(const fs::path& header, const std::vector<fs::path>& include_folders) {
  Words texts{contents_of(header)};
  files.push_back(fs::absolute(header));
  if (files[0].string().find_first_of("\"\n\r") != std::string::npos) {
    fail(Exit::bad_input, "C++ cannot include {}: its path holds a quote or a line break",
         printable(files[0].string()));
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    std::istringstream lines(texts[index]);
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
      const std::string_view operand = include_operand(line);
      if (operand.empty()) continue;
      if (operand[0] != '"' && operand[0] != '<') {
        hidden_include = fmt::format("{}:{}", files[index].string(), number);
        continue;
      }
      const auto file = resolve(operand, files[index], include_folders);
      if (!file ||
          std::ranges::any_of(files, [&](const fs::path& known) { return files::is_same(known, *file); }))
        continue;
      files.push_back(*file);
      texts.push_back(contents_of(*file));
    }
  }
  hash = hash_of(texts);
}

std::string KernelSource::translation_unit(const fs::path& sdk_prefix, bool cpu_only) const {
  constexpr const char* cpu_only_lines = R"(#undef PERDURE_CUDA
#define PERDURE_CUDA 0
extern "C" __attribute__((weak)) const char perdure_cpu_only[] = "";
)";
  return fmt::format(R"({}#define PERDURE_SOURCE_FILE "{}"
#define PERDURE_SOURCE_HASH "{}"
extern "C" __attribute__((weak)) const char perdure_kit_prefix[] = "{}";
{}#include "{}"
)",
                     translation_unit_heading, escaped(header().filename(), "\\"), hash,
                     escaped(sdk_prefix, "\\\""), cpu_only ? cpu_only_lines : "", header().string());
}

std::string KernelSource::dependency_rule(const fs::path& target) const {
  std::string rule = escaped(target, " #") + ":";
  for (const fs::path& file : files) rule += " " + escaped(file, " #");
  return rule + "\n";
}

}  // namespace perdure::engine
