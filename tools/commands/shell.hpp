#pragma once

// What a shell script would do for a command: read and write whole files, read variables and run other
// programs.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace perdure::engine {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

std::string contents_of(const std::filesystem::path& file);
void write_text(const std::filesystem::path& file, const std::string& text);

// 32 hex digits over the texts and their boundaries.
std::string hash_of(const Words& texts);

// Empty if unset.
std::string environment(const char* name);

// A name without a slash is looked for on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct ProgramResult {
  bool succeeded;
  std::string output;  // both streams
};
ProgramResult run_program(const Words& command);

// A new folder that is removed with this object.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace perdure::engine
