#pragma once

#include <filesystem>
#include <optional>

#include "tools/commands/shell.hpp"

namespace perdure::engine {

// Only files that end so are ever removed from the cache.
inline constexpr const char* object_ending = ".perdure.o";
inline constexpr const char* engine_ending = ".perdure";

// Object files and engines by name, shared by all builds of one user: in PERDURE_CACHE, or else
// ~/.cache/perdure. Where that cannot be written, they last only as long as this object.
class ObjectCache {
 public:
  ObjectCache();

  bool lasts() const { return folder_ != drafts_->path(); }
  std::filesystem::path path_of(const std::string& name) const { return folder_ / name; }
  // Also marks the object as used, which keeps it for another month.
  bool holds(const std::string& name) const;
  // Where to make an object, and how to publish it whole.
  std::filesystem::path draft_of(const std::string& name) const { return drafts_->path() / name; }
  void publish(const std::string& name) const { std::filesystem::rename(draft_of(name), path_of(name)); }

  void forget_unused() const;

 private:
  std::filesystem::path folder_;
  std::optional<ScratchFolder> drafts_;
};

}  // namespace perdure::engine
