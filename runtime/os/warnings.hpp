#pragma once

namespace perdure::engine {

// From now on `warn` says each thing once: for a command that sets up one model many times.
void drop_repeated_warnings();

}  // namespace perdure::engine
