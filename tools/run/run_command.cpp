#include <filesystem>

#include "io/sweep/manifest.hpp"
#include "runtime/os/signals.hpp"
#include "tools/run/attempt.hpp"
#include "tools/run/ineffective_settings.hpp"
#include "tools/run/rank_job.hpp"
#include "tools/run/run_directory.hpp"
#include "tools/run/run_options.hpp"
#include "tools/run/stored_sweep.hpp"

namespace perdure::engine {
namespace {

class Run final : public Command {
 public:
  void declare(Options& options) override {
    config_.declare(options);
    options.option("--dir", "DIR", directory_, "The run directory (default: the config's name with .run)");
    run_.declare(options);
    ranks_.declare(options);
    options.flag("--check", only_checks_, "Stop once the config is found fit to start or resume the run");
  }

  Exit run() override {
    prepare_process();
    return ranks_.run(run_.request(), [this](const RunRequest& options) {
      const RunRequest request = checked_request(options);
      std::optional<DirectoryLock> lock;
      while (true) {
        if (const std::optional<Exit> exit = Attempt(request, lock).run()) return *exit;
      }
    });
  }

 private:
  RunRequest checked_request(RunRequest request) const {
    const files::Path directory = run_directory_of(config_.path, directory_);
    if (std::error_code unknown; std::filesystem::is_regular_file(directory, unknown)) {
      fail(Exit::bad_input, "the run directory {} is a file; choose another --dir", directory.string());
    }
    if (is_sweep_directory(directory)) {
      fail(Exit::bad_input, "{} is a sweep's directory; choose another --dir, such as that of a point in it",
           directory.string());
    }
    request.only_checks = only_checks_;
    request.config_path = config_.path;
    request.overrides = config_.overrides;
    // A point of a sweep has the sweep's defaults even before it has begun.
    const files::Path parent = std::filesystem::weakly_canonical(directory / "..");
    request.has_old_defaults =
        has_old_defaults(directory) ||
        (!config_.point.empty() && is_sweep_directory(parent) && read_stored_sweep(parent).has_old_defaults);
    const Config config = config_.load(request.has_old_defaults);
    if (config.model.stages.empty()) {
      fail(Exit::bad_input, "{} has no [[stage]], so there is nothing to run", config_.path);
    }
    refuse_ineffective_outputs(config, request.overrides, request.has_old_defaults);
    refuse_ineffective_injections(request.injections, config.model);
    return request_for_run(request, config, directory);
  }

  ConfigOptions config_;
  RunOptions run_;
  RankOptions ranks_;
  std::string directory_;
  bool only_checks_ = false;
};

const Registered<Run> run_command(Topic::running, "run", "Start a run, resume it, or find it finished");

}  // namespace
}  // namespace perdure::engine
