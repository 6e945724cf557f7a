#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace perdure::engine {

// The headers, archives and flags from which engines are built, as listed in lib/perdure/recipe.txt.
// tools/cmake/sdk.cmake writes that file; the build tree and an installed prefix are laid out alike.
class Sdk {
 public:
  // The SDK that this engine was built from, or else the one in this program's prefix. Exit 2 if neither.
  static Sdk find();

  const std::filesystem::path& prefix() const { return prefix_; }
  std::vector<std::string> words(const std::string& key) const;
  std::vector<std::filesystem::path> paths(const std::string& key) const;
  bool has_cuda() const { return !words("nvcc").empty(); }

  // Named by CXX or CUDACXX, or else the one that built the SDK, or else the one on PATH.
  std::filesystem::path cxx() const;
  std::filesystem::path nvcc() const;

  // Changes when any of Perdure's headers does.
  std::string headers_hash() const;

 private:
  explicit Sdk(std::filesystem::path prefix);

  std::filesystem::path prefix_;
  std::multimap<std::string, std::string> recipe_;
};

}  // namespace perdure::engine
