#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "physics/step/workspace.hpp"

// A phase is one part of a step, such as a kick or a force. It declares what it touches, and from that alone
// fusion.cpp decides which phases may change places or share a launch.
namespace perdure::engine {

// What a phase can read or write, as bits.
namespace data {
enum : unsigned {
  own_particle = 1U << 0,     // its position, velocity, orientation and an integrator's per-particle state
  other_particles = 1U << 1,  // the same, of any other particle
  forces = 1U << 2,
  torques = 1U << 3,
  neighbor_list = 1U << 4,
  box = 1U << 5,
  force_parameters = 1U << 6,  // with how their sums are rounded
  force_sums = 1U << 7,        // the energies and the virial

  // Each integrator has its own.
  integrator_state = 1U << 8,
  integrator_sums = 1U << 9,
  begin_scale = 1U << 10,
  end_scale = 1U << 11,
};
}  // namespace data

// The steps in which a phase runs. Only the last step of a batch can be of the other two kinds.
enum class When {
  always,
  energies_wanted,  // as for a thermo row
  rounding_update,  // see PairRounding::next_update
};

// Consecutive steps of one stage, between which nothing is written out.
struct Batch {
  Workspace& work;
  Stage& stage;
  std::int64_t first_step, last_step;  // it takes the steps after the first
  bool wants_energies = false, updates_rounding = false;

  // How far it has come. A launch that takes several steps moves `step` on.
  std::int64_t step = first_step;
  bool has_fault = false;  // so that it can end early; the Status has the details

  bool is_due(When when, std::int64_t at) const {
    if (when == When::always) return true;
    return at == last_step && (updates_rounding || (when == When::energies_wanted && wants_energies));
  }
  // Whether the forces add up their energies and the virial in that step.
  bool sums_energies(std::int64_t at) const {
    return stage.needs_pressure || is_due(When::energies_wanted, at);
  }
  Device& device() const { return *work.device; }
  Integrator::Target integrator_target() const { return work.integrator_target(stage, first_step); }
  FaultReporter reporter(std::int64_t at, StepPart part, std::uint32_t source = 0) const {
    return {work.status, static_cast<std::uint32_t>(at - first_step), part, source};
  }
};

struct Phase {
  std::string name;
  unsigned reads = 0, writes = 0;
  // Queues its launches for that step. It allocates nothing.
  std::function<void(Batch&, std::int64_t step)> run;
  When when = When::always;

  // The rest is optional, and lets a phase be fused.

  // If set, it touches only that integrator's particles and data.
  Integrator* integrator = nullptr;
  unsigned operations = 0;  // if it is one of that integrator's passes over the particles
  // It may run before the list is checked, and again if the list was stale.
  bool is_repeatable = false;
  // Like `run`, but the launch first checks the list, reports to the host, and does no more if it is stale.
  std::function<StepReport(Batch&, std::int64_t step)> run_with_list_check;
  // Its index, if it is a force with loops that can take a FusedStep.
  std::optional<std::uint32_t> fusable_force;

  int steps_ahead = 0;  // 1 where a Schedule has put it with the phases of the step before
};

using Phases = std::vector<Phase>;

}  // namespace perdure::engine
