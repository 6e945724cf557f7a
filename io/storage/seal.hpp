#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/storage/hasher.hpp"
#include "runtime/os/files.hpp"

// HDF5 can crash on a damaged file, or read it wrongly. So each of ours starts with a few lines of text, in a
// block that HDF5 leaves to its user, and these vouch for the rest. docs/files.md gives the layout.
namespace perdure::engine {

inline constexpr std::size_t seal_bytes = 1024;

struct SealKind {
  std::string_view name;
  int version;
};

// `unsealed` are ranges, in ascending order, that will be written later and have checksums of their own.
void write_seal(files::File& file, SealKind kind, const std::vector<Extent>& unsealed = {});

// Returns the unsealed ranges. Throws Damaged; an intact file of a newer version is exit 66 but not Damaged.
std::vector<Extent> check_seal(const files::File& file, SealKind kind);

int sealed_version(const files::File& file);  // of a file whose seal has been checked

}  // namespace perdure::engine
