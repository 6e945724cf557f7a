#include <algorithm>
#include <cstdio>

#include "io/storage/verify_files.hpp"
#include "runtime/attempt/host.hpp"
#include "runtime/journal/history.hpp"
#include "runtime/journal/journal.hpp"
#include "tools/engine/cli/given_paths.hpp"
#include "tools/engine/cli/shared_options.hpp"
#include "tools/engine/run/planned.hpp"
#include "tools/engine/run/provenance.hpp"

namespace perdure {
namespace {

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

// Whose work survives in the steps after `from`, up to `to`.
std::string makers(const History& history, std::int64_t from, std::int64_t to) {
  std::string text;
  for (const PastAttempt& attempt : history.attempts) {
    if (attempt.saved <= std::max(from, attempt.first_step) || attempt.first_step >= to) continue;
    text += fmt::format("{}attempt {} on {}", text.empty() ? "" : " and ", attempt.number, attempt.place());
  }
  return text.empty() ? "the run" : text;
}

// Exit 2 unless this engine and config can be expected to give the checkpoint's bits.
void require_same_engine(const Config& config, const Simulation& simulation, const Checkpoint& goal) {
  Provenance provenance(config, simulation);
  provenance.require_same_physics(goal);
  std::vector<std::string> changes = provenance.changed_kernels(goal);
  if (goal.numerics != numerics_version) {
    changes.push_back(fmt::format("the checkpoint at step {} has numerics version {}, and this engine {}",
                                  goal.snapshot.step, goal.numerics, numerics_version));
  }
  if (changes.empty()) return;
  fail(Exit::bad_input, "{}; verify with the engine that made it, or --from a later checkpoint",
       changes.front());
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
    check_files();
    if (from_ && damaged_.empty()) require_checkpoint_at(*from_);
    std::erase_if(sound_, [&](const CheckpointFile& file) { return file.step < from_.value_or(0); });
    if (sound_.size() < 2) print("no replay: that takes two sound checkpoints");
    for (std::size_t i = 1; i < sound_.size(); ++i) {
      replay(read_checkpoint(sound_[i - 1]), read_checkpoint(sound_[i]), request);
    }
    if (!damaged_.empty()) fail(Exit::no_usable_checkpoint, "damaged:{}", damaged_);
    return Exit::finished;
  }

 private:
  void check_files() {
    for (const FileReport& report : verify_files(directory_)) {
      print(
          fmt::format("{:<8} {}: {}", report.sound ? "ok" : "DAMAGED", report.path.string(), report.detail));
      if (!report.sound) damaged_ += " " + report.path.string();
      if (report.sound && report.checkpoint_step) sound_.push_back({*report.checkpoint_step, report.path});
    }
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
    const Config config = load_config(resolved_config_path(directory_));
    const std::string here = fmt::format("{} ({})", host_name(), wants_gpu(request) ? "gpu" : "cpu");
    std::string outcome;
    compute(config, start.snapshot, request, [&](Simulation& simulation) {
      require_same_engine(config, simulation, goal);
      try {
        simulation.advance(to, false);
        outcome = "digest " + digest(simulation.capture());
      } catch (const Instability& blow_up) {
        outcome = fmt::format("a blow-up ({})", blow_up.what());
      }
    });
    if (outcome != "digest " + goal.digest) {
      fail(Exit::bug,
           "mismatch in steps {} to {}: {} gives {}, but {} gave digest {}. Verify on another device to see "
           "which "
           "is wrong; to compute the steps again, remove the checkpoints after step {} and resume",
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
}  // namespace perdure
