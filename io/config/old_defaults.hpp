// The defaults of release 0.1.0, which the runs that it began must keep.
#pragma once

#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine {

// Writes each default that has changed since into the config, unless the config has that key. Anything
// malformed is left for config_from to refuse.
void add_old_defaults(Draft& root);

}  // namespace perdure::engine
