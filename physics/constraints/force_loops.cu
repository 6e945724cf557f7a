// The launches that find the forces of the constraints from the state alone, and so under any integrator.

#include "physics/constraints/cluster_loop.hpp"
#include "physics/loops/system_loops.hpp"

namespace perdure::engine {
namespace {

// Leaves the accelerations that the constraints allow in the moves, and the forces over the bonds' lengths in
// the amounts. Neither counts the pull that turning bonds need.
template <class Storage>
HD void find_accelerations(const LoadedCluster<Storage>& cluster) {
  cluster.each_moving(
      [](MemberState& member, Particle& particle) { member.move = member.inverse_mass * particle.force(); });
  cluster.solver.factor();
  cluster.solver.project(&MemberState::move);
}

template <class Storage>
HD void add_virial(Solver<Storage>& solver, ExactSum* virial) {
  Real total[6]{};
  solver.each_link([&](int k) {
    Real parts[6];
    virial_of(solver.link[k].bond, solver.link[k].amount * solver.link[k].bond, parts);
    PERDURE_UNROLL
    for (int part = 0; part < 6; ++part) total[part] += parts[part];
  });
  PERDURE_UNROLL
  for (int part = 0; part < 6; ++part) virial[part].add(total[part]);
}

struct ProjectForces : HookCall {
  static constexpr bool has_singles = false;
  Vec3d* forces;
  ExactSum* virial;

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    find_accelerations(cluster);
    if (virial != nullptr) add_virial(cluster.solver, virial);
    cluster.each_moving([&](MemberState& member, Particle& particle) {
      forces[member.slot] = (particle.mass() * member.move).as<double>();
    });
  }
};

struct AddVirial : HookCall {
  static constexpr bool has_singles = false;
  Real kick_time;
  ExactSum* virial;

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    Solver<Storage>& solver = cluster.solver;
    find_accelerations(cluster);
    add_virial(solver, virial);
    solver.each_link([&](int k) {
      const Vec3 turning =
          solver.across(k, &MemberState::velocity) - kick_time * solver.across(k, &MemberState::move);
      solver.link[k].amount = -dot(turning, turning);
    });
    solver.solve();
    add_virial(solver, virial);
  }
};

struct AddEarlierMotion : Moment {
  static constexpr bool has_singles = true;
  Real kick_time;
  ExactSum* sums;

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    find_accelerations(cluster);
    cluster.each_moving([&](MemberState& member, Particle& particle) {
      add_motion_before_kick({member.velocity, particle.mass()}, kick_time * member.move, sums);
    });
  }
};

}  // namespace

void project_forces(Device& device, const ClusterJob& job, const HookCall& when, ExactSum* virial) {
  for_each_cluster(device, "project forces", job, ProjectForces{when, job.particles.forces, virial});
}

void add_constraint_virial(Device& device, const ClusterJob& job, const HookCall& when, Real kick_time,
                           ExactSum* virial) {
  for_each_cluster(device, "virial of constraints", job, AddVirial{when, kick_time, virial});
}

void add_kinetic_tensor(Device& device, const ClusterJob& job, Real kick_time, ExactSum* sums) {
  for_each_cluster(device, "kinetic energy", job, AddEarlierMotion{{}, kick_time, sums});
}

}  // namespace perdure::engine
