// Lists the differences between two configs, key by key.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

struct ConfigChange {
  std::string key;            // with items by index: "stage.1.integrator.temperature"
  std::string before, after;  // as TOML; empty where the key is not set
};

// Sorted by key. An array counts as one value, unless it holds tables.
std::vector<ConfigChange> changes_between(const Setting& before, const Setting& after);

// Whether two keys are the same, or one lies within the other.
bool keys_overlap(std::string_view a, std::string_view b);

}  // namespace perdure::engine
