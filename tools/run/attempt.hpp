#pragma once

#include <optional>

#include "runtime/os/directory_lock.hpp"
#include "runtime/recovery/diagnosis.hpp"
#include "runtime/recovery/fault_handler.hpp"
#include "tools/run/config_revision.hpp"
#include "tools/run/original_run.hpp"
#include "tools/run/provenance.hpp"
#include "tools/run/run_files.hpp"
#include "tools/run/run_request.hpp"
#include "tools/run/sweep_context.hpp"

namespace perdure::engine {

// One attempt at a run: it starts from the newest checkpoint, if any, and lasts until the run finishes, stops
// or fails.
class Attempt {
 public:
  // Takes the lock unless it is held, and leaves it with the caller.
  Attempt(const RunRequest& request, std::optional<DirectoryLock>& lock);
  ~Attempt();

  // Returns nothing after a failure that may be the hardware's. The caller then makes another attempt, to
  // find out. A failure is journalled, then thrown.
  std::optional<Exit> run();

 private:
  // These change nothing in the directory, except that a new one is made and locked.
  void prepare();
  void plan(const Snapshot& state);
  void plan_first_state();
  void resume_from(const Checkpoint& checkpoint);
  bool was_finished() const;

  void refuse_dropped_overrides() const;
  bool would_lose_results() const;

  void publish_config(Journal& journal) const;
  void refresh_results();  // of a finished run
  void open_journal();
  void open_device();
  void keep_earlier_results();
  void open_files();
  void open_analysis_files();
  void begin_other_ranks();
  void write_first_step();
  BatchLoop::State step();
  Exit conclude(BatchLoop::State state);

  void note(const std::string& message);
  // Call this in a catch block. It returns if the failure may be the hardware's, and otherwise throws it on.
  void handle_failure();
  void end_in_failure(Ending ending, const Failure& failure, bool in_doubt = false,
                      std::optional<std::int64_t> fault_step = {},
                      const std::function<void(JournalEntry&)>& add_facts = {});

  Simulation& simulation() const { return *planned_->simulation; }

  const RunRequest& request_;
  const Config& config_;
  std::optional<DirectoryLock>& lock_;

  History history_;
  std::optional<Replay> replay_;
  DefaultKeys kernel_defaults_;
  std::optional<Provenance> provenance_;
  std::optional<StoredConfig> stored_config_;
  std::optional<ConfigRevision> revision_;   // of a resumed run
  std::vector<std::string> engine_changes_;  // a sentence on each reason why steps may now give other bits
  std::int64_t first_step_ = 0, final_step_ = 0;
  std::string resumed_digest_;  // empty for a new run
  std::vector<AnalysisTable> resumed_tables_;
  Snapshot state_for_ranks_;  // until they have it
  // Of a replay of another run, which has nothing to do with `replay_`, that of a fault.
  std::optional<OriginalRun> original_;
  std::optional<ReplayEvidence> evidence_;
  std::optional<ThermoRow> origin_row_;  // if it begins at a checkpoint of that run
  PastAttempt self_;
  bool has_flipped_bit_ = false;

  // Each may use those above it until it is destroyed.
  std::optional<Journal> journal_;
  FaultHandler fault_handler_;
  std::unique_ptr<Device> device_;
  std::optional<PlannedSimulation> planned_;
  std::optional<RunFiles> files_;
  std::optional<RunStore> store_;
};

}  // namespace perdure::engine
