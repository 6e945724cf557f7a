#pragma once

#include "physics/analysis/analyses.hpp"
#include "physics/step/stage.hpp"

namespace perdure::engine {

// The state on the device, and the steps that move it.
class Dynamics {
 public:
  Dynamics(Arena& arena, const Model& model, const SystemView& system, int neighbors_needed,
           const std::vector<AnalysisSpec>& analyses, DefaultKeys& defaults);

  // A checkpoint's state is taken up where it was. A new system begins its first stage.
  void start(Device& device, const Snapshot& state);
  void advance(std::int64_t to, bool measure);
  // For a stage that is done: the first sums the energies, and the second lets steps pass with nothing
  // moving.
  void measure_again();
  void skip_to(std::int64_t to);

  std::int64_t step() const { return step_; }
  int stage_index() const { return stage_; }
  Stage& stage() { return stages_[stage_]; }
  std::deque<Stage>& stages() { return stages_; }
  ForceField& field() { return field_; }
  ParticleStore& store() { return store_; }
  const Analyses& analyses() const { return analyses_; }

  Integrator::Tools tools() { return {*device_, store_, field_, status_}; }
  Moment moment(std::int64_t step);
  const Box& current_box();

 private:
  // What a stage fixes when it begins.
  struct StageState {
    Vec3d first_lengths, last_lengths;
  };

  void enter_stage(bool is_new);
  void begin_stage();
  void set_cutoff();
  // Also sets the forces' ramps to that moment.
  ForceField::Evaluation prepare_forces(const Moment& moment, bool measure, bool takes_census = false);
  // One step, or several on the way to `end`. False if there is trouble to report.
  bool take_steps(std::int64_t end, bool measure_at_end, bool census_at_end);
  bool allows_strides();
  bool stride(const Moment& now, std::int64_t end);
  void check_batch();
  void sample_if_due();

  const Model& model_;
  ForceField field_;
  ParticleStore store_;
  Analyses analyses_;
  std::deque<IntegratorMemory> memories_;
  std::deque<Stage> stages_;
  Status* status_ = nullptr;
  ExactSum* drift_sums_ = nullptr;
  StageState saved_;

  Device* device_ = nullptr;
  Box box_;
  int stage_;
  std::int64_t step_, batch_start_;
};

}  // namespace perdure::engine
