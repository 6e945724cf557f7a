#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perdure::engine {

// A user's header and the user's own files that it includes. Every #include counts, whatever #if stands round
// it, so that the hash is the same for every compiler and back end.
struct KernelSource {
  KernelSource(const std::filesystem::path& header,
               const std::vector<std::filesystem::path>& include_folders);

  const std::filesystem::path& header() const { return files.front(); }
  // The file that is compiled. `sdk_prefix` lets the engine find its SDK again.
  std::string translation_unit(const std::filesystem::path& sdk_prefix, bool cpu_only) const;
  // For make and ninja.
  std::string dependency_rule(const std::filesystem::path& target) const;

  std::vector<std::filesystem::path> files;
  std::string hash;            // of the contents alone: no path, and nothing of Perdure's
  std::string hidden_include;  // the place of an #include of a macro, which cannot be followed; or empty
};

inline constexpr std::string_view translation_unit_heading = "// Written by `perdure build`.\n";

}  // namespace perdure::engine
