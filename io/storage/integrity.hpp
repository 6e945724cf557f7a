#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"

namespace perdure::engine {

// The file is not as it was written. Exit 66.
struct Damaged : Failure {
  Damaged(const files::Path& path, std::string_view why)
      : Failure(Exit::no_usable_checkpoint, fmt::format("{} is damaged: {}", path.string(), why)) {}
  explicit Damaged(const files::Path& missing)
      : Failure(Exit::no_usable_checkpoint, missing.string() + " is missing") {}
};

// For reading; Damaged if the file is missing.
inline files::File open_expected(const files::Path& path) {
  if (!files::exists(path)) throw Damaged(path);
  return {path, files::File::Mode::read};
}

// Damaged if the file ends too soon.
inline void read_expected(const files::File& file, std::uint64_t offset, std::span<std::byte> into) {
  if (file.read_at(offset, into) < into.size()) throw Damaged(file.path(), "it is cut short");
}

// How far the thermo log and the trajectory had got, by name: counts, lengths and hashes.
using Marks = std::map<std::string, std::uint64_t>;

inline std::uint64_t mark_or_zero(const Marks& marks, const std::string& name) {
  const auto found = marks.find(name);
  return found == marks.end() ? 0 : found->second;
}

}  // namespace perdure::engine
