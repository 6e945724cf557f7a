#include "tools/build/sdk.hpp"

#include <cstdlib>
#include <set>
#include <sstream>

#include "runtime/os/failure.hpp"
#include "tools/commands/shell.hpp"

// The SDK's prefix, as defined by the translation units of a user's kernels.
extern "C" [[gnu::weak]] const char perdure_kit_prefix[];

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

constexpr const char* recipe_path = "lib/perdure/recipe.txt";

fs::path find_compiler(const char* variable, const std::vector<std::string>& candidates, const char* advice) {
  if (const std::string named = environment(variable); !named.empty()) {
    if (const auto program = find_program(named)) return *program;
    fail(Exit::bad_input, "{} names \"{}\", which is not a program", variable, named);
  }
  for (const std::string& candidate : candidates) {
    if (const auto program = find_program(candidate)) return *program;
  }
  fail(Exit::bad_input, "cannot find {}: {}, or name it in {}", candidates.back(), advice, variable);
}

}  // namespace

Sdk Sdk::find() {
  const fs::path own_prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const fs::path origin = perdure_kit_prefix != nullptr ? fs::path(perdure_kit_prefix) : own_prefix;
  for (const fs::path& prefix : {origin, own_prefix}) {
    if (std::error_code unreadable; fs::exists(prefix / recipe_path, unreadable)) return Sdk(prefix);
  }
  fail(Exit::bad_input, "cannot find {}: run `build` with the perdure of a whole installation or build tree",
       (origin / recipe_path).string());
}

Sdk::Sdk(fs::path prefix) : prefix_(std::move(prefix)) {
  std::istringstream lines(contents_of(prefix_ / recipe_path));
  for (std::string key, value; lines >> key && std::getline(lines >> std::ws, value);) {
    recipe_.emplace(key, value);
  }
  for (const char* key : {"cxx", "cxx_version", "program", "include", "whole_archive"}) {
    if (!recipe_.contains(key))
      fail(Exit::bad_input, "{} names no {}", (prefix_ / recipe_path).string(), key);
  }
}

std::vector<std::string> Sdk::words(const std::string& key) const {
  std::vector<std::string> values;
  for (auto [entry, end] = recipe_.equal_range(key); entry != end; ++entry) values.push_back(entry->second);
  return values;
}

std::vector<fs::path> Sdk::paths(const std::string& key) const {
  std::vector<fs::path> all;
  for (const std::string& word : words(key)) {
    all.push_back(prefix_ / word);
    if (!fs::exists(all.back())) fail(Exit::bad_input, "this installation lacks {}", all.back().string());
  }
  return all;
}

fs::path Sdk::cxx() const { return find_compiler("CXX", {words("cxx")[0], "g++"}, "install g++"); }

fs::path Sdk::nvcc() const {
  return find_compiler("CUDACXX", {words("nvcc")[0], "/usr/local/cuda/bin/nvcc", "nvcc"},
                       "build with --cpu-only, install the CUDA Toolkit or load its module");
}

std::string Sdk::headers_hash() const {
  std::set<fs::path> headers;
  constexpr auto follow_links = fs::directory_options::follow_directory_symlink;
  for (const auto& entry : fs::recursive_directory_iterator(paths("include")[0], follow_links)) {
    const fs::path ending = entry.path().extension();
    if (ending == ".hpp" || ending == ".cuh" || ending == ".h") headers.insert(entry.path());
  }
  std::vector<std::string> texts;
  for (const fs::path& header : headers) texts.push_back(contents_of(header));
  return hash_of(texts);
}

}  // namespace perdure::engine
