#pragma once

#include "runtime/failure.hpp"

namespace perdure {

// Inside a catch block: the message and exit code of whatever was thrown.
Failure current_failure();

}  // namespace perdure
