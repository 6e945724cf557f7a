#pragma once

// A seal is a few lines of text with a file's kind, version, length and checksum. HDF5 can crash on a damaged
// file, so each of ours has a seal in its user block, to be checked first. docs/files.md gives the layout.

#include <string>
#include <string_view>
#include <vector>

#include "io/storage/hasher.hpp"
#include "runtime/os/files.hpp"

namespace perdure::engine {

inline constexpr std::size_t seal_bytes = 1024;

struct SealKind {
  std::string_view name;
  int version;
};

// `unsealed` are ranges, in ascending order, that will be written later and have checksums of their own.
void write_seal(files::File& file, SealKind kind, const std::vector<Extent>& unsealed = {});

// Returns the unsealed ranges. Throws Damaged, or a plain Failure for an intact file of a newer version.
std::vector<Extent> check_seal(const files::File& file, SealKind kind);

int sealed_version(const files::File& file);  // of a file whose seal has been checked

}  // namespace perdure::engine
