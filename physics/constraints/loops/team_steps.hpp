#pragma once

#include "physics/constraints/one_thread.hpp"

// What the team of a cluster does together. See OneThread.
namespace perdure::engine {

// After Solver::factor.
template <class Team>
HD void project(Team& team, Vec3 MemberState::*vector) {
  team.share(vector);
  team.solver.project(vector);
  team.take(vector);
}

// After Solver::factor. Leaves the accelerations that the constraints allow in the moves, and the forces over
// the bonds' lengths in the amounts. Neither counts the pull that turning bonds need.
template <class Team>
HD void find_accelerations(Team& team) {
  team.each_moving(
      [](MemberState& member, Particle& particle) { member.move = member.inverse_mass * particle.force(); });
  project(team, &MemberState::move);
}

// After Solver::factor.
template <class Team>
HD void add_kick_energy(Team& team, const KineticSums& kinetic) {
  find_accelerations(team);
  team.each_moving([&](MemberState& member, Particle& particle) {
    const Vec3 change = kinetic.kick_time * member.move, twice = particle.mass() * product(change, change);
    if (!kinetic.by_axis) return kinetic.sums[0].add(twice.x + twice.y + twice.z);
    for (int axis = 0; axis < 3; ++axis) kinetic.sums[axis].add(twice[axis]);
  });
}

template <class Team>
HD void store_velocities(Team& team) {
  team.each_moving([](MemberState& /*member*/, Particle& particle) { particle.store_velocity(); });
}

// Corrects the members' moves, takes them, and stores the velocities. Dynamics corrects along the links'
// directions, and changes the velocities to match. If that fails, the cluster stays where it is.
template <class Team>
HD void move_constrained(Team& team, bool is_dynamics, const HookCall& when) {
  auto& solver = team.solver;
  if (solver.links > 0) {
    team.each_own([](MemberState& member) { member.free_move = member.move; });
    team.share(&MemberState::move);
    const bool has_converged = solver.correct_moves(!is_dynamics);
    if (is_dynamics) {
      solver.add_up_impulses();
      team.take(&MemberState::impulse);
    } else {
      team.take(&MemberState::move);
    }
    if (!has_converged) {
      if (team.leads()) when.report(solver.member[0].id_index, FaultReason::constraints_not_met);
      return;
    }
  }
  const double rate = 1 / double{when.step.dt};
  team.each_moving([&](MemberState& member, Particle& particle) {
    if (is_dynamics && solver.links > 0) {
      const Vec3d correction = double{member.inverse_mass} * member.impulse;
      member.move = (member.free_move.as<double>() + correction).as<Real>();
      particle.velocity = (member.velocity.as<double>() + rate * correction).as<Real>();
    }
    particle.begin_hook(when.step, when.noise_key, when.dithers_kicks);
    particle.move(member.move);
    particle.end_hook(when.report);
    particle.store_velocity();
  });
}

}  // namespace perdure::engine
