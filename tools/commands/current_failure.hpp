#pragma once

#include "runtime/os/failure.hpp"

namespace perdure::engine {

// Inside a catch block: the message and exit code of whatever was thrown.
Failure current_failure();

}  // namespace perdure::engine
