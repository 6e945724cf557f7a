#pragma once

// What checkpoints and outputs share in checking that a file is still as it was written.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"

namespace perdure::engine {

// Thrown for a file that is missing, or is not as it was written.
struct Damaged : Failure {
  Damaged(const files::Path& path, std::string_view why)
      : Failure(Exit::no_usable_checkpoint, fmt::format("{} is damaged: {}", path.string(), why)) {}
  explicit Damaged(const files::Path& missing)
      : Failure(Exit::no_usable_checkpoint, missing.string() + " is missing") {}
};

// Opens a file for reading. Throws Damaged if it is missing.
inline files::File open_expected(const files::Path& path) {
  if (!files::exists(path)) throw Damaged(path);
  return {path, files::File::Mode::read};
}

// Throws Damaged if the file ends too soon.
inline void read_expected(const files::File& file, std::uint64_t offset, std::span<std::byte> into) {
  if (file.read_at(offset, into) < into.size()) throw Damaged(file.path(), "it is cut short");
}

// Marks are the counts, lengths and hashes of the thermo log and the trajectory at the time of a checkpoint,
// which stores them by name. A resume checks the outputs against the marks, and truncates them there.
using Marks = std::map<std::string, std::uint64_t>;

inline std::uint64_t mark_or_zero(const Marks& marks, const std::string& name) {
  const auto found = marks.find(name);
  return found == marks.end() ? 0 : found->second;
}

}  // namespace perdure::engine
