#pragma once

#include <functional>
#include <optional>

// What belongs to the whole process, not to one run.
namespace perdure::engine {

// Notes SIGTERM, SIGINT, SIGUSR1, SIGUSR2 and, unless it is ignored, SIGHUP for stop_signal, survives a
// closed or full log, and, if PERDURE_LOOP_PID is set, dies with that process.
void prepare_process();

// The signal that asked for a stop, or 0.
int stop_signal();

const char* signal_name(int signal);

// When to have stopped, in seconds since the epoch: PERDURE_DEADLINE, or else `walltime` from now.
std::optional<double> deadline_from(std::optional<double> walltime_seconds);

// Runs in the signal handler on SIGSEGV and the like. If it returns, the signal ends the process.
// An empty handler restores the default.
void on_crash(std::function<void(int signal)> handler);

// Lets that handler run on this thread even if its stack has overflowed. on_crash does so for its caller.
void watch_stack_of_thread();

}  // namespace perdure::engine
