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
