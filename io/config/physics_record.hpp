#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "io/config/config.hpp"

namespace perdure::engine {

// Everything in a config that decides the state or the output files: key -> canonical value.
using PhysicsRecord = std::map<std::string, std::string>;

// Leaves out the config's default keys, and `kernel_defaults`, which a Simulation finds as it is planned.
// Reads every `file` to hash it. Only the system's file may be missing.
PhysicsRecord physics_record(const Config& config, const DefaultKeys& kernel_defaults = {});

// A "key = value" line each, for a checkpoint. Text that is no record is exit 66.
std::string record_text(const PhysicsRecord& record);
PhysicsRecord parse_record(std::string_view text);

// A record leaves out defaults. This gives one that was made under other defaults in today's terms, for
// check_resume. `saved_config` is the config that it was made from, with the old defaults written in.
PhysicsRecord with_current_defaults(PhysicsRecord saved, const Setting& saved_config,
                                    const PhysicsRecord& current, const Setting& current_config);

// Exit 2, naming the key and both values, unless a run with the `current` record from the start would have
// reached the checkpoint's state. `step` and `stage` are the Snapshot's. Returns the record for later
// checkpoints: the current one, with the saved hash of a system file that is gone.
PhysicsRecord check_resume(const PhysicsRecord& saved, PhysicsRecord current, std::int64_t step, int stage);

}  // namespace perdure::engine
