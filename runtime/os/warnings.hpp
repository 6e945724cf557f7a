#pragma once

// Controls `warn`, which failure.hpp declares.

namespace perdure::engine {

// From now on each distinct warning is printed once. This suits a command that sets up one model many times.
void drop_repeated_warnings();

// While it lasts, this thread's warnings are dropped.
struct MutedWarnings {
  MutedWarnings();
  MutedWarnings(const MutedWarnings&) = delete;
  ~MutedWarnings();
};

}  // namespace perdure::engine
