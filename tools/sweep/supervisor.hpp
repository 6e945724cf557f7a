#pragma once

#include "runtime/os/exit.hpp"
#include "tools/commands/shell.hpp"

// The process that a user or a launcher starts. It makes no CUDA call, and so outlives every fault.
namespace perdure::engine {

// PERDURE_LOOP, or perdure-loop beside this program or on PATH; else exit 2.
std::string find_loop();

// Runs a command to its end, passes it the signal that asks for a stop, and returns its exit code.
Exit supervise(const Words& command);

}  // namespace perdure::engine
