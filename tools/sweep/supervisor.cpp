#include "tools/sweep/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/os/stopwatch.hpp"
#include "tools/run/run_options.hpp"

namespace perdure::engine {
namespace {

constexpr std::chrono::milliseconds between_looks_at_the_child(20);

pid_t start_child(const Words& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // if a launcher left it ignored, waitpid would learn nothing
  const pid_t parent = getpid(), child = fork();
  if (child < 0) fail(Exit::does_not_fit, "cannot start a process: {}", std::strerror(errno));
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) execv(arguments[0], arguments.data());
  complain("error", FixedText().add("cannot run %s: %s", arguments[0], std::strerror(errno)).view());
  _exit(static_cast<int>(Exit::bad_input));
}

}  // namespace

std::string find_loop() {
  const std::string named = environment("PERDURE_LOOP");
  const Words places =
      named.empty() ? Words{files::Path(own_program()).replace_filename("perdure-loop"), "perdure-loop"}
                    : Words{named};
  for (const std::string& place : places) {
    if (const auto loop = find_program(place)) return std::filesystem::absolute(*loop);
  }
  fail(Exit::bad_input,
       "cannot find {}, which restarts a sweep after a fault: put it on PATH, name it by PERDURE_LOOP, or go "
       "without by --once",
       printable(places.back()));
}

Exit supervise(const Words& command) {
  const pid_t child = start_child(command);
  std::optional<Stopwatch> since_signal;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    // Again and again, because a signal that meets the child between fork and exec is lost.
    if (stop_signal() != 0 && (!since_signal || since_signal->seconds() > 1)) {
      kill(child, stop_signal());
      since_signal.emplace();
    }
    std::this_thread::sleep_for(between_looks_at_the_child);
  }
  if (WIFEXITED(status)) return static_cast<Exit>(WEXITSTATUS(status));
  return WTERMSIG(status) == stop_signal() ? Exit::stopped : static_cast<Exit>(128 + WTERMSIG(status));
}

}  // namespace perdure::engine
