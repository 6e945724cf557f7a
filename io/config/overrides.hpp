// Finds the key that a --set has changed, for a run to store. toml.hpp declares how a --set is applied.
#pragma once

#include <string>
#include <string_view>

#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine {

// The key that a KEY=VALUE has set in this config, with items by index and not by name.
std::string overridden_key(Draft root, std::string_view assignment);

}  // namespace perdure::engine
