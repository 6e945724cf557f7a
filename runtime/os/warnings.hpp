#pragma once

// Controls `warn`, which failure.hpp declares.

namespace perdure::engine {

// From now on each distinct warning is printed once. This suits a command that sets up one model many times.
void drop_repeated_warnings();

}  // namespace perdure::engine
