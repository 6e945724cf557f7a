#pragma once

// Finds the keys that a sweep would vary in vain.

#include <functional>
#include <string>
#include <vector>

#include "physics/system/model.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

// Some keys are harmless in one run, or only show in its files, and yet move no particle. For such a key,
// given as the parts of its path, this says why; for any other it returns an empty string. It builds the
// system only if it needs it.
std::string why_sweeping_has_no_effect(const std::vector<std::string>& key, const Model& model,
                                       const std::function<Snapshot()>& make_system);

}  // namespace perdure::engine
