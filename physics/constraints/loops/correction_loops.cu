// The launches that put positions and velocities on the constraints, around any integrator's hooks.

#include "physics/constraints/loops/cluster_loop.hpp"

namespace perdure::engine {
namespace {

struct KeepBonds : HookCall {
  static constexpr bool has_singles = false;
  Vec3* kept_bonds;

  template <class Team>
  HD void operator()(Team& team) const {
    if (!team.leads()) return;
    team.solver.each_link([&](int k) { kept_bonds[team.first_link + k] = team.solver.link[k].bond; });
  }
};

struct CorrectPositions : HookCall {
  static constexpr bool has_singles = false;
  const Vec3* kept_bonds;  // null to take the shortest way

  template <class Team>
  HD void operator()(Team& team) const {
    if (kept_bonds != nullptr)
      team.solver.each_link([&](int k) { team.solver.link[k].direction = kept_bonds[team.first_link + k]; });
    move_constrained(team, kept_bonds != nullptr, *this);
  }
};

struct ProjectVelocities : HookCall {
  static constexpr bool has_singles = false;

  template <class Team>
  HD void operator()(Team& team) const {
    team.solver.factor();
    project(team, &MemberState::velocity);
    store_velocities(team);
  }
};

}  // namespace

void keep_bonds(Device& device, const ClusterJob& job, const HookCall& when) {
  for_each_cluster(device, "keep bonds", job, KeepBonds{when, job.clusters.kept_bonds});
}

void constrain_positions(Device& device, const ClusterJob& job, const HookCall& when) {
  for_each_cluster(device, "constrain positions", job, CorrectPositions{when, job.clusters.kept_bonds});
}

void move_onto_constraints(Device& device, const ClusterJob& job, const HookCall& when) {
  for_each_cluster(device, "constrain positions", job, CorrectPositions{when, nullptr});
}

void project_velocities(Device& device, const ClusterJob& job, const HookCall& when) {
  for_each_cluster(device, "constrain velocities", job, ProjectVelocities{when});
}

}  // namespace perdure::engine
