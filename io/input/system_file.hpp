#pragma once

// Reads the system that the `file` of [system] names.

#include "io/config/config.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// Runs `work`, and reports any input error from it at the file, line and key of `cause`.
template <class Work>
auto report_errors_at(const Setting& cause, Work work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) throw;
    cause.refuse(failure.what());
  }
}

// False if only energies are wanted. These need no masses, velocities or dimensions.
inline bool will_run(const Config& config) { return !config.model.stages.empty() && !config.model.is_trial; }

// The system's file, in the config's units and with its boundaries set, and replicated. Masses and diameters
// may still be 0.
FileContents read_system_file(const Config& config, const SystemSpec& spec);

// Whether a mass of 0 is meant, for a virtual site or a fixed particle, and does not stand for a missing one.
bool has_final_masses(const FileContents& contents, const Config& config, const SystemSpec& spec);

}  // namespace perdure::engine
