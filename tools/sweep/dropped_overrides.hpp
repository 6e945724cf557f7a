#pragma once

// Keeps a sweep from going on with other settings because an earlier --set was forgotten.

#include "tools/run/stored_sweep.hpp"

namespace perdure::engine {

// Exit 2, naming the key, if the config at `path` with these overrides lacks what an earlier --set gave it.
void refuse_dropped_overrides(const files::Path& directory, const StoredSweep& stored,
                              const std::string& path, const std::vector<std::string>& overrides);

}  // namespace perdure::engine
