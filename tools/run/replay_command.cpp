#include <algorithm>

#include "io/config/old_defaults.hpp"
#include "io/config/toml.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/settings/toml_text.hpp"
#include "tools/run/attempt.hpp"
#include "tools/run/ineffective_settings.hpp"
#include "tools/run/original_run.hpp"
#include "tools/run/rank_job.hpp"
#include "tools/run/replay_outputs.hpp"
#include "tools/run/run_options.hpp"

namespace perdure::engine {
namespace {

// A file may have moved. Its contents are compared later, with the original's record.
void refuse_changed_physics(const Draft& original, const Draft& replay) {
  std::string lines;
  for (const ConfigChange& change : changes_between(original.finish(), replay.finish())) {
    const bool moves_file = is_file_key(change.key) && !change.before.empty() && !change.after.empty();
    if (is_output_key(change.key) || moves_file) continue;
    const auto value = [](const std::string& text) { return text.empty() ? "not set" : printable(text); };
    lines += fmt::format("\n  {} was {}, and is now {}", printable(change.key), value(change.before),
                         value(change.after));
  }
  if (lines.empty()) return;
  fail(Exit::bad_input,
       "a replay cannot change the physics, only outputs and analyses:{}\nFor other physics, branch: give a "
       "checkpoint to a new run as its system.file",
       lines);
}

// The system's files are needed only if no checkpoint is early enough.
void require_files(const Setting& setting) {
  if (is_file_key(setting) && !files::exists(setting.path())) {
    setting.refuse(fmt::format("{} is not there; if it has moved, add --set {}=PATH",
                               printable(setting.path(), 1000), setting.key()));
  }
  if (setting.key() == "system") return;
  if (setting.kind() == Setting::Kind::list) std::ranges::for_each(setting.list(), require_files);
  if (setting.kind() == Setting::Kind::table) std::ranges::for_each(setting.entries(), require_files);
}

Draft given_by(const char* option, Draft value) {
  value.source = std::make_shared<SettingSource>(SettingSource{option});
  return value;
}

class ReplayCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("DIR", original_, "The run to compute again, which is only read");
    options.option("--from", "STEP", from_, "The first step of the new outputs");
    options.option("--to", "STEP", to_, "Their last step");
    options.option("--dir", "NEW", directory_, "The new run directory");
    options.repeated("--set", "KEY=VALUE", overrides_, "Change an output or an analysis: trajectory.every=1");
    run_.declare(options);
    ranks_.declare(options);
  }

  Exit run() override {
    prepare_process();
    return ranks_.run(run_.request(),
                      [this](const RunRequest& options) { return make_attempts(checked_request(options)); });
  }

 private:
  static Exit make_attempts(const RunRequest& request) {
    std::optional<DirectoryLock> lock;
    while (true) {
      try {
        if (const std::optional<Exit> exit = Attempt(request, lock).run()) return *exit;
      } catch (const Failure& failure) {
        // The original may have planned its lists from a denser state, and the next attempt plans for more.
        if (failure.code() != Exit::capacity) throw;
        warn(failure.what());
      }
    }
  }

  RunRequest checked_request(RunRequest request) const {
    if (!from_ || !to_ || directory_.empty())
      fail(Exit::bad_input, "a replay needs --from STEP, --to STEP and --dir NEW");
    const StoredConfig stored = last_stored_config(original_, checkpoint_covering(original_, *to_));
    require_room_for_replay(original_, directory_);
    request.overrides = overrides_;
    request.has_old_defaults = stored.has_old_defaults();
    const Config config = replay_config(stored);
    refuse_ineffective_outputs(config, overrides_, request.has_old_defaults);
    refuse_ineffective_injections(request.injections, config.model);
    return request_for_run(request, config, directory_);
  }

  Config replay_config(const StoredConfig& stored) const {
    Draft original = stored.draft();
    std::erase_if(original.children, [](const Draft& entry) { return entry.name == "replay"; });
    Draft root = original;
    for (const std::string& assignment : overrides_) apply_override(root, assignment, "");
    drop_replaced_schedules(root);
    if (stored.has_old_defaults()) add_old_defaults(root);
    config_from(root.finish(), potential_files());  // a misspelt key is named as such, and not as physics
    refuse_changed_physics(original, root);
    require_files(root.finish());
    root.set("replay", Draft::table({{"of", std::filesystem::canonical(original_).string()},
                                     {"from_step", given_by("--from", *from_)},
                                     {"to_step", given_by("--to", *to_)}}));
    sample_during_equilibration(config_from(root.finish(), potential_files()), root);
    return config_from(root.finish(), potential_files());
  }

  std::string original_, directory_;
  std::optional<std::int64_t> from_, to_;
  std::vector<std::string> overrides_;
  RunOptions run_;
  RankOptions ranks_;
};

const Registered<ReplayCommand> replay_command(
    Topic::running, "replay", "Compute a stretch of a run again, with new outputs and analyses");

}  // namespace
}  // namespace perdure::engine
