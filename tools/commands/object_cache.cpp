#include "tools/commands/object_cache.hpp"

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

fs::path chosen_folder() {
  if (const fs::path named = environment("PERDURE_CACHE"); !named.empty()) return fs::absolute(named);
  if (const fs::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "perdure";
  if (const fs::path home = environment("HOME"); home.is_absolute()) return home / ".cache/perdure";
  fail(Exit::io_failed, "neither PERDURE_CACHE nor HOME is set");
}

}  // namespace

ObjectCache::ObjectCache() {
  try {
    folder_ = chosen_folder() / "objects";
    std::error_code reported_below;
    fs::create_directories(folder_, reported_below);
    drafts_.emplace(folder_);
  } catch (const Failure& failure) {
    warn(fmt::format("building without a cache: {}", failure.what()));
    folder_ = drafts_.emplace(fs::temp_directory_path()).path();
  }
}

bool ObjectCache::holds(const std::string& name) const {
  std::error_code missing;
  fs::last_write_time(path_of(name), fs::file_time_type::clock::now(), missing);
  return !missing && fs::file_size(path_of(name)) > 0;  // a power cut can leave it empty
}

void ObjectCache::forget_unused() const {
  const auto limit = fs::file_time_type::clock::now() - std::chrono::days(31);
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    const bool unused = entry.last_write_time(error) < limit && !error;
    const std::string name = entry.path().filename();
    if (unused && (name.ends_with(object_ending) || name.ends_with(engine_ending)))
      fs::remove(entry.path(), error);
  }
}

}  // namespace perdure::engine
