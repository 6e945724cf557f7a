#include <filesystem>

#include "runtime/attempt/console.hpp"
#include "runtime/attempt/signals.hpp"
#include "runtime/duration.hpp"
#include "runtime/quote.hpp"
#include "tools/engine/cli/shared_options.hpp"
#include "tools/engine/run/attempt.hpp"

namespace perdure {
namespace {

std::optional<double> duration_option(const char* name, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<double> seconds = parse_duration(text);
  if (!seconds) fail(Exit::bad_input, "{} takes {}, not {}", name, duration_examples, in_quotes(text));
  return seconds;
}

std::string for_shell(const std::string& word) {
  constexpr const char* plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string sanitizer_command(const files::Path& directory) {
  std::error_code unknown;
  const files::Path engine = std::filesystem::read_symlink("/proc/self/exe", unknown);
  const files::Path folder = std::filesystem::absolute(directory);
  return fmt::format(
      "compute-sanitizer --tool memcheck {} run {} --dir {} --device gpu --check-kernels --separate-buffers "
      "--watchdog 1d",
      for_shell(unknown ? "perdure" : engine), for_shell(resolved_config_path(folder)), for_shell(folder));
}

void warn_of_idle_injections(const RunRequest& request) {
  const Model& model = request.config.model;
  for (const Injection& injection : request.injections) {
    if (injection.step >= model.start_step && injection.step <= final_step_of(model)) continue;
    complain("warning", fmt::format("--inject {} will never fire: the run goes from step {} to {}",
                                    injection.name, model.start_step, final_step_of(model)));
  }
}

class Run final : public Command {
 public:
  void declare(Options& options) override {
    config_.declare(options);
    options.option("--dir", "DIR", directory_, "The run directory (default: the config's name with .run)");
    device_.declare(options);
    options.option("--walltime", "TIME", walltime_,
                   "Stop with a checkpoint within this time, such as 3h50min");
    options.option("--watchdog", "TIME", watchdog_,
                   "Exit 81 after this long without progress (default: adapts)");
    options.flag("--check-kernels", request_.check_kernels,
                 "Wait after each launch, to name a faulting kernel");
    options.flag("--separate-buffers", request_.separate_buffers,
                 "Allocate each buffer apart, for sanitizers");
    options.flag("--time-kernels", request_.time_kernels, "Print the time spent in each GPU kernel");
    options.flag("--accept-kernel-change", request_.accept_kernel_change,
                 "Resume though a kernel was edited");
    options.repeated("--inject", "FAULT@STEP[:always]", injections_,
                     "Rehearse sticky, misaligned, trap, stall, kill, crash, flip-exponent or flip-low");
  }

  Exit run() override {
    prepare_process();
    complete_request();
    std::optional<DirectoryLock> lock;
    while (true) {
      if (const std::optional<Exit> exit = Attempt(request_, lock).run()) return *exit;
    }
  }

 private:
  void complete_request() {
    request_.deadline = deadline_from(duration_option("--walltime", walltime_));
    request_.watchdog_seconds = duration_option("--watchdog", watchdog_);
    if (request_.watchdog_seconds == 0.0) fail(Exit::bad_input, "--watchdog must be more than no time");
    request_.device = device_.request();
    for (const std::string& text : injections_) request_.injections.push_back(parse_injection(text));

    request_.config = config_.load();
    if (request_.config.model.stages.empty()) {
      fail(Exit::bad_input, "{} has no [[stage]], so there is nothing to run", config_.path);
    }
    if (!request_.watchdog_seconds) request_.watchdog_seconds = request_.config.watchdog.timeout_seconds;
    request_.directory = directory_.empty() ? files::Path(config_.path).stem().string() + ".run" : directory_;
    if (std::error_code unknown; std::filesystem::is_regular_file(request_.directory, unknown)) {
      fail(Exit::bad_input, "the run directory {} is a file; choose another --dir",
           request_.directory.string());
    }
    request_.sanitizer_command = sanitizer_command(request_.directory);
    warn_of_idle_injections(request_);
  }

  ConfigOptions config_;
  DeviceOptions device_;
  std::string directory_, walltime_, watchdog_;
  std::vector<std::string> injections_;
  RunRequest request_;
};

const Registered<Run> run_command(Topic::running, "run", "Start a run, resume it, or find it finished");

}  // namespace
}  // namespace perdure
