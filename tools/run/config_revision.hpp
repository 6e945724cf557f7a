// How the config of a resume differs from that of the last attempt, in what a resume allows to differ.
#pragma once

#include "io/config/config_changes.hpp"
#include "runtime/recovery/journal.hpp"
#include "tools/run/run_request.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {

// The request's config, as the run is to keep it.
StoredConfig config_to_store(const RunRequest& request);

class ConfigRevision {
 public:
  ConfigRevision(const RunRequest& request, const StoredConfig& present, const Checkpoint& checkpoint,
                 std::vector<ConfigChange> changed_sources);

  // The changes that come of leaving out an earlier --set, and that alter what the run has still to compute
  // or which results it keeps. A line each, or empty.
  std::string dropped_overrides() const;

  bool changes_results() const;  // of a finished run: its averages or its analyses
  // Whether the steps up to this one may give other outputs than under the last config.
  bool changes_steps_through(std::int64_t step) const;
  std::int64_t last_final_step() const { return last_final_step_; }

  void record(Journal& journal) const;

 private:
  bool is_overridden(const ConfigChange& change) const;
  bool may_be_dropped_override(const ConfigChange& change) const;
  bool alters_what_is_to_come(const ConfigChange& change) const;
  bool lengthens_last_stage(const ConfigChange& change) const;

  const RunRequest& request_;
  std::int64_t step_, last_final_step_ = 0;
  int stage_;
  std::vector<ConfigChange> changed_sources_, old_defaults_, changes_;
  std::vector<std::string> overridden_now_;
  std::optional<std::vector<std::string>> overridden_before_;
};

}  // namespace perdure::engine
