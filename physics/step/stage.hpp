#pragma once

#include <deque>

#include "physics/integrators/integrator.hpp"

namespace perdure::engine {

// The size that a stage's `box` ends at.
class BoxTarget {
 public:
  BoxTarget(const Setting& setting, const SystemView& system);
  Vec3d lengths_from(const Box& start) const;

 private:
  std::optional<Vec3d> lengths_;
  double volume_ = 0;
};

// A stage of the model, checked against the system.
struct Stage {
  struct Inputs {
    const Model& model;
    const SystemView& system;
    const ForceField& field;
    std::deque<IntegratorMemory>& memories;
    Arena& arena;
    ParticleStore& store;
    DefaultKeys& defaults;
  };

  // `before` is null for the first.
  Stage(int index, const Stage* before, const Inputs& inputs);

  // Before its first forces: stops frozen particles and lets the integrators set theirs up. Borrows four
  // sums.
  void enter(const Integrator::Tools& tools, const Moment& moment, ExactSum* sums);

  double progress_at(std::int64_t step) const;
  double time_at(std::int64_t step) const {
    return first_time + static_cast<double>(step - first_step) * spec.dt;
  }

  int index;
  const StageSpec& spec;
  std::int64_t first_step, last_step;  // it takes the steps after the first
  double first_time;
  std::deque<Integrator> integrators;
  std::optional<BoxTarget> box;
  double degrees_of_freedom = 0;
  bool needs_pressure = false, removes_drift = false;
  bool box_may_change = false;
  // If its integrators can say that they are done, and nothing else changes with time, it then takes no more
  // steps.
  bool may_end_early = false;
  std::int32_t is_done = 0;  // saved
};

}  // namespace perdure::engine
