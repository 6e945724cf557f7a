#include "tools/run/run_options.hpp"

#include <filesystem>

#include "runtime/os/duration.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/signals.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {
namespace {

std::optional<double> duration_option(const char* name, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<double> seconds = parse_duration(text);
  if (!seconds) fail(Exit::bad_input, "{} takes {}, not {}", name, duration_examples, in_quotes(text));
  return seconds;
}

std::string sanitizer_command(const files::Path& directory) {
  const files::Path folder = std::filesystem::absolute(directory);
  return fmt::format(
      "compute-sanitizer --tool memcheck {} run {} --dir {} --device gpu --check-kernels --separate-buffers "
      "--watchdog 1d",
      for_shell(own_program()), for_shell(resolved_config_path(folder)), for_shell(folder));
}

}  // namespace

void RunOptions::declare(Options& options) {
  device.declare(options);
  options.option("--walltime", "TIME", walltime, "Stop with a checkpoint within this time, such as 3h50min");
  options.option("--watchdog", "TIME", watchdog,
                 "Exit 81 after this long without progress (default: adapts)");
  options.flag("--check-kernels", check_kernels, "Wait after each launch, to name a faulting kernel");
  options.flag("--separate-buffers", separate_buffers, "Allocate each buffer apart, for sanitizers");
  options.flag("--time-kernels", time_kernels, "Print the time spent in each GPU kernel");
  options.flag("--accept-kernel-change", accept_kernel_change, "Resume though a kernel was edited");
  options.flag("--accept-config-change", accept_config_change, "Resume though an earlier --set is left out");
  options.repeated("--inject", "FAULT@STEP[:rank=N][:always]", injections,
                   "Rehearse sticky, misaligned, trap, stall, kill, crash, flip-exponent or flip-low");
}

RunRequest RunOptions::request() const {
  RunRequest request{.check_kernels = check_kernels,
                     .separate_buffers = separate_buffers,
                     .time_kernels = time_kernels,
                     .accept_kernel_change = accept_kernel_change,
                     .accept_config_change = accept_config_change};
  request.deadline = deadline_from(duration_option("--walltime", walltime));
  request.watchdog_seconds = duration_option("--watchdog", watchdog);
  if (request.watchdog_seconds == 0.0) fail(Exit::bad_input, "--watchdog must be more than no time");
  request.device = device.request();
  for (const std::string& text : injections) request.injections.push_back(parse_injection(text));
  return request;
}

RunRequest request_for_run(RunRequest request, Config config, const files::Path& directory) {
  if (!request.watchdog_seconds) request.watchdog_seconds = config.watchdog.timeout_seconds;
  request.config = std::move(config);
  request.directory = directory;
  request.sanitizer_command = sanitizer_command(directory);
  return request;
}

std::string for_shell(const std::string& word) {
  constexpr const char* plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string own_program() {
  std::error_code unknown;
  const files::Path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return unknown ? "perdure" : program.string();
}

}  // namespace perdure::engine
