#pragma once

#include <deque>

#include "physics/forces/force_field.hpp"
#include "physics/integrators/integrator.hpp"
#include "physics/system/box_target.hpp"

// A stage's settings, in the form that its phases use.
namespace perdure::engine {

// A stage of the model, checked against the system: its steps, forces and integrators.
struct Stage : StageClock {
  struct Inputs {
    const Model& model;
    const SystemView& system;
    const ForceField& field;
    std::deque<IntegratorMemory>& memories;
    StateRegistry& registry;
    ParticleStore& store;
    DefaultKeys& defaults;
    const Constraints* constraints;  // null if the system has none
    std::size_t sites;
  };

  // `before` is null for the first.
  Stage(int index, const Stage* before, const Inputs& inputs);

  // Whether a barostat needs the energies and the virial in every step, or in that one.
  bool always_needs_pressure() const;
  bool needs_pressure_at(std::int64_t step) const;

  int index;
  const StageSpec& spec;
  std::vector<std::uint32_t> forces;  // see ForceField::in_order
  double cutoff;                      // the longest; 0 if no force reads the neighbour list
  BondedRules bonded_rules;
  bool weighs_pairs;  // whether any rule is Bonded::marked
  std::deque<Integrator> integrators;
  std::optional<BoxTarget> box;
  double degrees_of_freedom = 0;
  bool needs_pressure = false, removes_drift = false;
  bool box_may_change = false;
  // Its integrators can say that they are done, and nothing else changes with time.
  bool may_end_early = false;
  std::int32_t is_done = 0;  // it then takes no more steps; saved
};

}  // namespace perdure::engine
