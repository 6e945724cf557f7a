#pragma once

// Turns any exception into a Failure.

#include "runtime/os/failure.hpp"

namespace perdure::engine {

// Call this inside a catch block. It returns the message and exit code of whatever was thrown.
Failure current_failure();

}  // namespace perdure::engine
