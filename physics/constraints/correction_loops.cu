// The launches that put positions and velocities on the constraints, around any integrator's hooks.

#include "physics/constraints/cluster_loop.hpp"

namespace perdure::engine {
namespace {

struct KeepBonds : HookCall {
  static constexpr bool has_singles = false;
  Vec3* kept_bonds;

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    cluster.solver.each_link(
        [&](int k) { kept_bonds[cluster.first_link + k] = cluster.solver.link[k].bond; });
  }
};

struct CorrectPositions : HookCall {
  static constexpr bool has_singles = false;
  const Vec3* kept_bonds;  // null to take the shortest way

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    Solver<Storage>& solver = cluster.solver;
    const bool is_dynamics = kept_bonds != nullptr;
    if (is_dynamics)
      solver.each_link([&](int k) { solver.link[k].direction = kept_bonds[cluster.first_link + k]; });
    cluster.correct_moves(!is_dynamics, *this);
    if (is_dynamics)
      solver.each_member([&](int i) { solver.member[i].velocity += solver.member[i].move / step.dt; });
    cluster.move(*this);
  }
};

struct ProjectVelocities : HookCall {
  static constexpr bool has_singles = false;

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    cluster.project_velocities();
    cluster.store_velocities();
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
