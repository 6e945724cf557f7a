#pragma once

#include <optional>

#include "runtime/os/directory_lock.hpp"
#include "runtime/recovery/diagnosis.hpp"
#include "runtime/recovery/fault_handler.hpp"
#include "tools/run/config_revision.hpp"
#include "tools/run/provenance.hpp"
#include "tools/run/run_files.hpp"
#include "tools/run/run_request.hpp"
#include "tools/run/sweep_context.hpp"

namespace perdure::engine {

// One go at a run, from its newest checkpoint to whatever ends it.
class Attempt {
 public:
  // Takes the lock unless it is held, and leaves it with the caller.
  Attempt(const RunRequest& request, std::optional<DirectoryLock>& lock);
  ~Attempt();

  // Nothing if the ending is in doubt and another attempt in this process is to settle it.
  // A failure is journalled, then thrown.
  std::optional<Exit> run();

 private:
  // These change nothing in the directory, but that a new one is made and locked.
  void prepare();
  void plan(const Snapshot& state);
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
  BatchLoop::State step();
  Exit conclude(BatchLoop::State state);

  void note(const std::string& message);
  // In a catch block. Returns if the failure is in doubt, else throws it on.
  void account_for_failure();
  void end_in_failure(Ending ending, const Failure& failure, bool in_doubt = false,
                      std::optional<std::int64_t> fault_step = {}, int neighbors_needed = 0);

  Simulation& simulation() const { return *planned_->simulation; }

  const RunRequest& request_;
  const Config& config_;
  std::optional<DirectoryLock>& lock_;

  History history_;
  std::optional<Replay> replay_;
  std::optional<Provenance> provenance_;
  std::optional<StoredConfig> stored_config_;
  std::optional<ConfigRevision> revision_;   // of a resumed run
  std::vector<std::string> engine_changes_;  // a sentence on each reason why steps may now give other bits
  std::int64_t first_step_ = 0, final_step_ = 0;
  std::string resumed_digest_;  // empty for a new run
  std::vector<AnalysisTable> resumed_tables_;
  PastAttempt self_;
  bool rehearsing_flip_ = false;

  // Each may use those above it until it is destroyed.
  std::optional<Journal> journal_;
  FaultHandler coroner_;
  std::unique_ptr<Device> device_;
  std::optional<PlannedSimulation> planned_;
  std::optional<RunFiles> files_;
  std::optional<RunStore> store_;
};

}  // namespace perdure::engine
