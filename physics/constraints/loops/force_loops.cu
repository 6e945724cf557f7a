// The launches that find the forces of the constraints from the state alone, and so under any integrator.

#include "physics/constraints/loops/cluster_loop.hpp"
#include "physics/loops/system_loops.hpp"

namespace perdure::engine {
namespace {

template <class Team>
HD void add_virial(Team& team, ExactSum* virial) {
  if (!team.leads()) return;
  Real total[6]{};
  team.solver.each_link([&](int k) {
    const LinkState& link = team.solver.link[k];
    Real parts[6];
    virial_of(link.bond, link.amount * link.bond, parts);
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

  template <class Team>
  HD void operator()(Team& team) const {
    team.solver.factor();
    find_accelerations(team);
    if (virial != nullptr) add_virial(team, virial);
    team.each_moving([&](MemberState& member, Particle& particle) {
      forces[member.slot] = (particle.mass() * member.move).as<double>();
    });
  }
};

struct AddVirial : HookCall {
  static constexpr bool has_singles = false;
  Real kick_time;
  ExactSum* virial;

  template <class Team>
  HD void operator()(Team& team) const {
    auto& solver = team.solver;
    team.share(&MemberState::velocity);
    team.solver.factor();
    find_accelerations(team);
    add_virial(team, virial);
    solver.each_link([&](int k) {
      const Vec3 turning = solver.across(k, &MemberState::velocity),
                 change = kick_time * solver.across(k, &MemberState::move);
      solver.link[k].amount = -dot(turning, turning) - dot(change, change);
    });
    solver.solve();
    add_virial(team, virial);
  }
};

struct AddKineticTensor : Moment {
  static constexpr bool has_singles = true;
  Real kick_time;
  ExactSum* sums;

  template <class Team>
  HD void operator()(Team& team) const {
    team.solver.factor();
    find_accelerations(team);
    team.each_moving([&](MemberState& member, Particle& particle) {
      const Vec3 change = kick_time * member.move;
      add_motion(particle.mass(), member.velocity, sums);
      add_motion(particle.mass(), change, sums);
      sums[6].add(-particle.mass() * dot(change, change));
    });
  }
};

struct AddKickEnergy : HookCall {
  static constexpr bool has_singles = true;
  KineticSums kinetic;

  template <class Team>
  HD void operator()(Team& team) const {
    team.solver.factor();
    add_kick_energy(team, kinetic);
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

void add_kick_energy(Device& device, const ClusterJob& job, const HookCall& when,
                     const KineticSums& kinetic) {
  for_each_cluster(device, "energy of a kick", job, AddKickEnergy{when, kinetic});
}

void add_kinetic_tensor(Device& device, const ClusterJob& job, Real kick_time, ExactSum* sums) {
  for_each_cluster(device, "kinetic energy", job, AddKineticTensor{{}, kick_time, sums});
}

}  // namespace perdure::engine
