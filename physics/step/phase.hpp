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
  // Beside other_particles, if those may belong to another domain. Members of a cluster never do.
  ghost_positions = 1U << 12,  // as far as a pair force of the distance alone reads them
  ghost_state = 1U << 13,      // all the rest
};
}  // namespace data

// The steps in which a phase runs. Only the last step of a batch can be of the other kinds, or its first
// follow a coupling.
enum class When {
  always,
  energies_wanted,  // for a thermo row, or for a barostat with an interval
  coupling,         // see Integrator::coupling_interval
  after_coupling,
  rounding_update,  // see PairRounding::next_update
};

// Consecutive steps of one stage, between which nothing is written out.
struct Batch {
  Workspace& work;
  Stage& stage;
  std::int64_t first_step, last_step;  // it takes the steps after the first
  bool wants_energies = false, updates_rounding = false;

  // How far it has come. While a series is queued, that is only the host's guess.
  std::int64_t step = first_step;
  BatchClock clock{stage, work.status, first_step};
  bool knows_list = false;  // the host has heard whether the list is stale after the latest moves

  bool is_last(std::int64_t at) const { return at == last_step && clock.place_in_series == 0; }
  // Whether the forces add up the whole virial in that step, and whether they add up any of it.
  bool logs_energies(std::int64_t at) const { return is_last(at) && (wants_energies || updates_rounding); }
  bool sums_energies(std::int64_t at) const {
    return logs_energies(at) || stage.always_needs_pressure() || (is_last(at) && stage.needs_pressure_at(at));
  }
  // So that it can end early; the Status has the details.
  bool has_fault() const { return work.reports.has_fault(); }

  Device& device() const { return *work.device; }
  Integrator::Target integrator_target() const { return work.integrator_target(stage, clock); }
};

struct Phase {
  std::string name;
  unsigned reads = 0, writes = 0;
  // Queues its launches for that step. It allocates nothing. In a step of a series, it must not wait for the
  // device, and each launch must `begin` a Moment.
  std::function<void(Batch&, std::int64_t step)> run;
  When when = When::always;

  // The rest is optional, and lets a phase be fused.

  // If set, it touches only that integrator's particles and data.
  Integrator* integrator = nullptr;
  unsigned operations = 0;  // if it is one of that integrator's launches, or can join one
  // Its index, if it is a force with loops that can take a FusedStep.
  std::optional<std::uint32_t> fusable_force;

  bool overlaps_halo = false;  // see Force::overlaps_halo
  int steps_ahead = 0;         // 1 where a Schedule has put it with the phases of the step before
};

using Phases = std::vector<Phase>;

}  // namespace perdure::engine
