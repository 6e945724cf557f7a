#pragma once

#include <optional>

#include "io/sweep/manifest.hpp"

// What a sweep's directory remembers of the commands before this one.
namespace perdure::engine {

struct StoredSweep {
  bool has_old_defaults = false;
  std::optional<std::vector<std::string>> overrides;  // unknown if 0.1.0 wrote it, or if it is damaged
  std::optional<std::string> config;                  // none for a new sweep
};

StoredSweep read_stored_sweep(const files::Path& directory);

// Exit 2, naming the key, if the config at `path` with these overrides lacks what an earlier --set gave it.
void refuse_dropped_overrides(const files::Path& directory, const StoredSweep& stored,
                              const std::string& path, const std::vector<std::string>& overrides);

}  // namespace perdure::engine
