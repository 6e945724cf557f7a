#pragma once

#include <optional>

#include "io/sweep/manifest.hpp"

// The config and the overrides that earlier commands stored in a sweep's directory.
namespace perdure::engine {

struct StoredSweep {
  bool has_old_defaults = false;
  std::optional<std::vector<std::string>> overrides;  // unknown if 0.1.0 wrote it, or if it is damaged
  std::optional<std::string> config;                  // none for a new sweep
};

StoredSweep read_stored_sweep(const files::Path& directory);

}  // namespace perdure::engine
