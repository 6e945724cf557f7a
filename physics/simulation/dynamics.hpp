#pragma once

#include <deque>

#include "physics/analysis/analyses.hpp"
#include "physics/analysis/observed.hpp"
#include "physics/simulation/gathered_system.hpp"
#include "physics/step/executor.hpp"
#include "physics/step/plan.hpp"

namespace perdure::engine {

// Takes a system through its stages. It cuts the steps into batches, and has the executor run each stage's
// plan.
class Dynamics {
 public:
  // The analyses' memory goes to `of_analyses`, which only the leader allocates.
  Dynamics(StateRegistry& registry, StateRegistry& of_analyses, const Model& model, const SystemView& system,
           int neighbors_needed, const std::vector<AnalysisSpec>& analyses, DefaultKeys& defaults,
           const Division& division = {});

  // A checkpoint's state is taken up where it was. A new system begins its first stage.
  void start(Device& device, const Snapshot& state);
  // See Stepper::advance.
  void advance(std::int64_t to, bool measure);

  std::int64_t step() const { return step_; }
  Stage& stage() { return stages_[stage_]; }
  std::deque<Stage>& stages() { return stages_; }
  Workspace& work() { return work_; }
  const Analyses& analyses() const { return analyses_; }
  // Null unless there are domains and analyses.
  GatheredSystem* gathered() const { return gathered_.get(); }
  // Between batches: shows the whole system to the leader.
  void observe(const std::function<void(const Observed&)>& use);

 private:
  void set_up_stage(bool is_new);
  void begin_stage();
  void resume(const Snapshot& state);
  void take_batch(std::int64_t to, bool measure);
  // Runs the phases once, at the present step, and sums the energies.
  void run_now(const Phases& phases, bool updates_rounding);
  void begin(const Batch& batch);
  void finish(const Batch& batch);
  void sample_analyses();

  const StateRegistry& registry_;
  Workspace work_;
  Analyses analyses_;
  std::unique_ptr<GatheredSystem> gathered_;
  std::deque<IntegratorMemory> memories_;
  std::deque<Stage> stages_;
  int stage_;
  StagePlan plan_;     // of that stage
  Schedule schedule_;  // of its step, if Tuning::fuse
  std::int64_t step_;
};

}  // namespace perdure::engine
