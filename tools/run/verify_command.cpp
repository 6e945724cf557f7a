#include <algorithm>
#include <cstdio>

#include "io/config/toml.hpp"
#include "io/potentials/potential_files.hpp"
#include "physics/system/array_names.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/host.hpp"
#include "runtime/recovery/history.hpp"
#include "runtime/recovery/journal.hpp"
#include "tools/commands/given_paths.hpp"
#include "tools/commands/shared_options.hpp"
#include "tools/run/planned_simulation.hpp"
#include "tools/run/provenance.hpp"
#include "tools/run/verify_results.hpp"

namespace perdure::engine {
namespace {

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

// The attempts whose results were kept for the steps after `from`, up to `to`.
std::string makers(const History& history, std::int64_t from, std::int64_t to) {
  std::string text;
  for (const PastAttempt& attempt : history.attempts) {
    if (attempt.saved <= std::max(from, attempt.first_step) || attempt.first_step >= to) continue;
    text += fmt::format("{}attempt {} on {}", text.empty() ? "" : " and ", attempt.number, attempt.place());
  }
  return text.empty() ? "the run" : text;
}

// Exit 2 unless this engine and config can be expected to give the checkpoint's bits.
void require_same_engine(const Config& config, const DefaultKeys& kernel_defaults,
                         const Simulation& simulation, const Checkpoint& goal) {
  Provenance provenance(config, kernel_defaults, simulation);
  provenance.require_same_physics(goal);
  const std::vector<std::string> changes = provenance.changed_kernels(goal);
  if (changes.empty()) return;
  fail(Exit::bad_input, "{}; verify with the engine that made it, or --from a later checkpoint",
       changes.front());
}

void take_file_names(Draft& root, const Draft& from, const std::string& key = "") {
  for (std::size_t i = 0; i < from.children.size(); ++i) {
    const Draft& child = from.children[i];
    Draft* own = from.kind != Setting::Kind::list ? root.find(child.name)
                 : i < root.children.size()       ? &root.children[i]
                                                  : nullptr;
    if (own == nullptr) continue;
    const std::string own_key = child_key(key, child.name);
    if (is_file_key(own_key)) own->text = child.text;
    take_file_names(*own, child, own_key);
  }
}

// The config that made the checkpoint, with its files where the last attempt found them.
Config config_that_made(const Checkpoint& checkpoint, const files::Path& directory) {
  Draft root = StoredConfig(checkpoint).draft();
  if (const auto last = StoredConfig::read(directory)) take_file_names(root, last->as_written());
  return config_from(root.finish(), potential_files());
}

bool have_same(const Snapshot& one, const Snapshot& other, const std::string& name) {
  return one.find(name) && other.find(name) &&
         std::ranges::equal(one.at(name).bytes(), other.at(name).bytes());
}

// The first of the analyses' arrays that differs. The digest leaves them out.
std::optional<std::string> differing_sums(const Snapshot& start, const Snapshot& replayed,
                                          const Snapshot& goal) {
  for (const Array& array : goal.arrays) {
    if (!array.name.starts_with(array_names::analysis_folder) || have_same(replayed, goal, array.name))
      continue;
    // One that was added at a checkpoint in between, which is gone, has taken other samples than the replay.
    const std::string tally = array.name.substr(0, array.name.rfind('/')) + "/samples";
    if (start.find(tally) || have_same(replayed, goal, tally)) return array.name;
  }
  return std::nullopt;
}

class Verify final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("DIR", directory_, "The run directory");
    options.option("--from", "STEP", from_, "Replay from the checkpoint at this step (default: the oldest)");
    device_.declare(options);
  }

  Exit run() override {
    const DeviceRequest request = device_.request();
    refuse_sweep_directory(directory_);
    if (!std::filesystem::is_directory(directory_) || list_checkpoints(directory_).empty()) {
      fail(Exit::bad_input, "{} holds no checkpoints, so there is nothing to verify", directory_);
    }
    try {
      check_files();
      replay_all(request);
    } catch (const Failure& failure) {
      if (failure.code() != Exit::bad_input || damaged_.empty()) throw;
      complain("error", failure.what());  // the damage matters more, and sets the exit code
    }
    if (!damaged_.empty()) fail(Exit::no_usable_checkpoint, "damaged:{}", damaged_);
    return Exit::finished;
  }

 private:
  void replay_all(const DeviceRequest& request) {
    if (from_ && damaged_.empty()) require_checkpoint_at(*from_);
    std::erase_if(sound_, [&](const CheckpointFile& file) { return file.step < from_.value_or(0); });
    if (sound_.size() < 2) print("no replay: that takes two sound checkpoints");
    for (std::size_t i = 1; i < sound_.size(); ++i) {
      replay(read_checkpoint(sound_[i - 1]), read_checkpoint(sound_[i]), request);
    }
  }

  void show(const FileReport& report) {
    const char* label = !report.checked ? "skipped" : report.sound ? "ok" : "DAMAGED";
    print(fmt::format("{:<8} {}: {}", label, report.path.string(), report.detail));
    if (!report.sound) damaged_ += " " + report.path.string();
    if (report.sound && report.checkpoint_step) sound_.push_back({*report.checkpoint_step, report.path});
  }

  void check_files() {
    const std::optional<std::int64_t> journalled = skim_history(journal_path(directory_)).checkpoint_step;
    if (journalled > list_checkpoints(directory_).back().step)
      show({checkpoint_path(directory_, *journalled), false,
            "it is missing, and so nothing vouches for the last results"});
    const std::vector<FileReport> reports = verify_files(directory_);
    for (const FileReport& report : reports) show(report);
    for (const FileReport& report : verify_results(directory_, reports)) show(report);
  }

  void require_checkpoint_at(std::int64_t step) const {
    std::string steps;
    for (const CheckpointFile& file : sound_) {
      if (file.step == step) return;
      steps += fmt::format(" {}", file.step);
    }
    fail(Exit::bad_input, "--from {}: no checkpoint is at that step; they are at{}", step, steps);
  }

  void replay(const Checkpoint& start, const Checkpoint& goal, const DeviceRequest& request) const {
    const std::int64_t from = start.snapshot.step, to = goal.snapshot.step;
    if (goal.numerics != numerics_version) {
      return print(fmt::format(
          "{:<8} steps {} to {}: they have numerics version {}, and this engine computes {}. Their files are "
          "checked, but only the engine that made them can replay them",
          "skipped", from, to, goal.numerics, numerics_version));
    }
    const Config config = config_that_made(goal, directory_);
    const std::string here = fmt::format("{} ({})", host_name(), wants_gpu(request) ? "gpu" : "cpu");
    std::string outcome;
    DefaultKeys kernel_defaults;
    const auto replay_steps = [&](Simulation& simulation) {
      require_same_engine(config, kernel_defaults, simulation, goal);
      try {
        simulation.advance(to, false);
        const Snapshot& state = simulation.capture();
        outcome = "digest " + digest(state);
        if (const auto name = differing_sums(start.snapshot, state, goal.snapshot))
          outcome += " and other sums in " + *name;
      } catch (const Instability& blow_up) {
        outcome = fmt::format("a blow-up ({})", blow_up.what());
      }
    };
    compute_with_analyses(config, start.snapshot, request, replay_steps, &kernel_defaults);
    if (outcome != "digest " + goal.digest) {
      fail(Exit::bug,
           "mismatch in steps {} to {}: {} gives {}, but {} gave digest {}. Verify on another device to see "
           "which is wrong; to compute the steps again, remove the checkpoints after step {} and resume",
           from, to, here, outcome, makers(read_history(journal_path(directory_)), from, to), goal.digest,
           from);
    }
    print(fmt::format("{:<8} steps {} to {}, replayed on {}: {}", "ok", from, to, here, outcome));
  }

  std::string directory_;
  std::optional<std::int64_t> from_;
  DeviceOptions device_;
  std::vector<CheckpointFile> sound_;
  std::string damaged_;
};

const Registered<Verify> verify_command(Topic::checking, "verify",
                                        "Check a run's files, and replay the steps between its checkpoints");

}  // namespace
}  // namespace perdure::engine
