// Refuses settings that would come to nothing, which a run would otherwise show only at its end.
#pragma once

#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "runtime/recovery/injection.hpp"

namespace perdure::engine {

// Exit 2 for a trajectory without a frame, or a stage that its equilibration outlasts. It is only a warning
// in a run that 0.1.0 began, with allow_unused_keys, and in a trial whose stages alone `overrides` shorten.
void refuse_ineffective_outputs(const Config& config, const std::vector<std::string>& overrides,
                                bool has_old_defaults);

// Exit 2 for an injected fault that lies outside the run's steps.
void refuse_ineffective_injections(const std::vector<Injection>& injections, const Model& model);

}  // namespace perdure::engine
