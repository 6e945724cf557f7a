#include "tools/doctor/isolate.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "runtime/device/gpu.hpp"
#include "tools/commands/current_failure.hpp"

namespace perdure::engine::doctor {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

[[noreturn]] void be_child(const Probe& probe, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // a child stuck in the driver must not hold the report's pipe open
  const OnFinding on_finding = [pipe](const Finding& finding) {
    dprintf(pipe, "%s", encode(finding).c_str());
  };
  on_fatal_gpu_error([&](const FatalGpuError& error) {
    on_finding({probe.check, Verdict::failed, fmt::format("{}. {}", describe(error), probe.advice)});
    _exit(0);
  });
  try {
    probe.body(on_finding);
  } catch (...) {
    on_finding({probe.check, Verdict::failed, current_failure().what()});
  }
  _exit(0);
}

// Appends what has come, waiting a moment for it. False if nothing has.
bool read_some(int pipe, std::string& text) {
  pollfd waiting{.fd = pipe, .events = POLLIN};
  char buffer[4096];
  const ssize_t count = poll(&waiting, 1, 2) > 0 ? read(pipe, buffer, sizeof buffer) : 0;
  if (count > 0) text.append(buffer, static_cast<std::size_t>(count));
  return count > 0;
}

// The child's wait status, or nothing if it outlasts the deadline.
std::optional<int> listen_until(Clock::time_point deadline, pid_t child, int pipe, std::string& text) {
  do {
    if (int status = 0; waitpid(child, &status, WNOHANG) == child) {
      while (read_some(pipe, text)) {
      }
      return status;
    }
    if (!read_some(pipe, text)) std::this_thread::sleep_for(1ms);
  } while (Clock::now() < deadline);
  return std::nullopt;
}

std::string bad_ending(std::optional<int> status, double seconds) {
  if (!status) return fmt::format("no answer within {:g} s (see --timeout)", seconds);
  if (WIFSIGNALED(*status)) return fmt::format("the check died of signal {}", WTERMSIG(*status));
  return fmt::format("the check ended with code {}", WEXITSTATUS(*status));
}

}  // namespace

Findings isolate(const Probe& probe, double seconds) {
  std::signal(SIGCHLD, SIG_DFL);  // if a launcher left it ignored, waitpid would learn nothing
  int ends[2];
  const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail(Exit::does_not_fit, "cannot start a process for a check: {}", std::strerror(errno));
  if (child == 0) be_child(probe, ends[1]);
  close(ends[1]);

  std::string text;
  const auto allowed = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  const std::optional<int> status = listen_until(Clock::now() + allowed, child, ends[0], text);
  if (!status) {
    kill(child, SIGKILL);
    listen_until(Clock::now() + 2s, child, ends[0], text);  // one that is stuck in the kernel never ends
  }
  close(ends[0]);

  Findings findings;
  for (std::size_t begin = 0, end = 0; (end = text.find('\n', begin)) != text.npos; begin = end + 1) {
    findings.push_back(decode(text.substr(begin, end - begin)));
  }
  if (status != 0) {
    findings.push_back(
        {probe.check, Verdict::failed, fmt::format("{}. {}", bad_ending(status, seconds), probe.advice)});
  }
  return findings;
}

}  // namespace perdure::engine::doctor
