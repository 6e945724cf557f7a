#include "runtime/os/signals.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "runtime/os/failure.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {
namespace {

std::atomic<int> stop_asked_by = 0;
std::function<void(int)> crash_handler;

void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

void crashed(int signal) {
  crash_handler(signal);
  handle(signal, SIG_DFL, 0);
  std::raise(signal);
}

class SpareStack {
 public:
  SpareStack() : memory_(256 * 1024) {
    const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&stack, &before_);
  }
  ~SpareStack() { sigaltstack(&before_, nullptr); }

 private:
  std::vector<char> memory_;
  stack_t before_{};
};

template <class Number>
std::optional<Number> number_in_environment(const char* name, const char* meaning) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  Number value{};
  const auto result = std::from_chars(text, text + std::strlen(text), value);
  if (result.ec != std::errc() || *result.ptr != '\0' || !(value > 0) || !std::isfinite(value)) {
    fail(Exit::bad_input, "{} must be {}, not {}", name, meaning, in_quotes(text));
  }
  return value;
}

void die_with_loop() {
  const auto loop = number_in_environment<pid_t>("PERDURE_LOOP_PID", "a process id");
  // A launcher passes the variables on to other hosts.
  const char* host = std::getenv("PERDURE_LOOP_HOST");
  if (!loop || (host != nullptr && host != host_name())) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == *loop) return;
  const auto gone = [loop] { return kill(*loop, 0) != 0 && errno == ESRCH; };
  if (gone()) fail(Exit::stopped, "the loop that started this engine (PERDURE_LOOP_PID={}) has ended", *loop);
  // The parent is a wrapper, and Linux signals only the parent's death, so the loop has to be polled.
  std::thread([gone] {
    while (!gone()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    std::raise(SIGKILL);
  }).detach();
}

// Otherwise the next file opened would take the number, and the log would be written into it.
void fill_closed_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

void ask_for_stop(int signal) { stop_asked_by = signal; }

void catch_stop_signals() {
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1, SIGUSR2}) handle(signal, ask_for_stop, SA_RESTART);
  // nohup asks that the run outlive its terminal.
  if (struct sigaction before{}; sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
    handle(SIGHUP, ask_for_stop, SA_RESTART);
}

void prepare_process() {
  catch_stop_signals();
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, SIG_IGN, 0);
  fill_closed_streams();
  die_with_loop();
}

int stop_signal() { return stop_asked_by; }

const char* signal_name(int signal) {
  switch (signal) {
    case SIGTERM: return "SIGTERM";
    case SIGINT: return "SIGINT";
    case SIGHUP: return "SIGHUP";
    case SIGUSR1: return "SIGUSR1";
    case SIGUSR2: return "SIGUSR2";
    case SIGSEGV: return "SIGSEGV";
    case SIGBUS: return "SIGBUS";
    case SIGFPE: return "SIGFPE";
    case SIGILL: return "SIGILL";
    case SIGABRT: return "SIGABRT";
    default: return "a signal";
  }
}

std::optional<double> deadline_from(std::optional<double> walltime_seconds) {
  if (const auto given = number_in_environment<double>("PERDURE_DEADLINE", "seconds since 1970"))
    return given;
  if (!walltime_seconds) return std::nullopt;
  return seconds_since_epoch() + *walltime_seconds;
}

void on_crash(std::function<void(int)> handler) {
  constexpr std::array signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  for (const int signal : signals) handle(signal, SIG_DFL, 0);
  crash_handler = std::move(handler);
  if (!crash_handler) return;
  watch_stack_of_thread();
  for (const int signal : signals) handle(signal, crashed, SA_ONSTACK);
}

void watch_stack_of_thread() { thread_local const SpareStack stack; }

}  // namespace perdure::engine
