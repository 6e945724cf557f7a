#include "tools/run/stored_sweep.hpp"

#include <algorithm>

#include "runtime/os/failure.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {

StoredSweep read_stored_sweep(const files::Path& directory) {
  StoredSweep stored{.config = files::read(sweep_config_path(directory))};
  try {
    Manifest manifest = read_manifest(directory);
    stored.has_old_defaults = manifest.has_old_defaults;
    stored.overrides = std::move(manifest.overrides);
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) throw;
    // A sweep makes its lock before these files, so without one they are the user's.
    if ((stored.config || is_sweep_directory(directory)) && !files::exists(directory / "lock")) {
      fail(Exit::bad_input, "{} has a sweep.toml or a sweep.json that no sweep wrote; choose another --dir",
           directory.string());
    }
    // Without its manifest, a sweep is as old as its points.
    stored.has_old_defaults = std::ranges::any_of(files::list(directory), [&](const std::string& name) {
      std::error_code unknown;
      return std::filesystem::is_directory(directory / name, unknown) && has_old_defaults(directory / name);
    });
  }
  return stored;
}

}  // namespace perdure::engine
