#pragma once

#include <functional>
#include <optional>

// Signals, crashes and the deadline, which belong to the whole process and not to one run.
namespace perdure::engine {

// From now on SIGTERM, SIGINT, SIGUSR1, SIGUSR2 and, unless it is ignored, SIGHUP only set stop_signal(). The
// process survives a closed or full log. If PERDURE_LOOP_PID is set, it is killed when that process ends.
void prepare_process();

// The first part of that once more, after a library may have undone it.
void catch_stop_signals();
// As if the signal had come.
void ask_for_stop(int signal);
// The signal that asked for a stop, or 0.
int stop_signal();

const char* signal_name(int signal);

// The time by which the run must have stopped, in seconds since the epoch: PERDURE_DEADLINE, or else
// `walltime` from now.
std::optional<double> deadline_from(std::optional<double> walltime_seconds);

// The function runs inside the signal handler on SIGSEGV and the like. If it returns, the signal ends the
// process. An empty handler restores the default.
void on_crash(std::function<void(int signal)> handler);

// Lets that handler run on this thread even if its stack has overflowed. on_crash does so for its caller.
void watch_stack_of_thread();

}  // namespace perdure::engine
