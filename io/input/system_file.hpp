#pragma once

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"

namespace perdure::engine {

// Gives a mistake that `work` finds the place of the setting that caused it.
template <class Work>
auto blaming(const Setting& cause, Work work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) throw;
    cause.refuse(failure.what());
  }
}

// Otherwise only energies are asked for, and these need no masses, velocities or dimensions.
inline bool will_run(const Config& config) { return !config.model.stages.empty() && !config.model.is_trial; }

// The system's file, in the config's units and with its boundaries and copies. Masses and diameters may
// still be 0.
FileContents read_system_file(const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
