#pragma once

#include "physics/constraints/cluster_job.hpp"
#include "physics/constraints/solver.hpp"

namespace perdure::engine {

HD MemberState load_member(const ClusterJob& job, std::uint32_t place) {
  const std::uint32_t id_index = job.clusters.members[place], slot = job.particles.slots[id_index];
  const VelocityMass motion = job.particles.velocities[slot];
  const bool moves = motion.mass != 0 && job.group.contains(job.particles.positions[slot].type, id_index);
  return {id_index, slot, moves ? math::reciprocal(motion.mass) : 0, motion.velocity, {}, {}, {}};
}

HD LinkState load_link(const ClusterJob& job, std::uint32_t place, std::uint32_t first_slot,
                       std::uint32_t second_slot) {
  return LinkState::of(job.particles.separation(first_slot, second_slot), job.clusters.links[place].length2);
}

// The threads that work on a cluster are its team. Each has a whole solver, and owns some of the members.
// This team is one thread, which owns them all; cuda/lanes.cuh has the other.
template <class Storage>
struct OneThread {
  HD OneThread(const ClusterJob& job, const Storage& storage, std::uint32_t first_member,
               std::uint32_t first_link)
      : solver{storage}, first_link(first_link), particles_(job.particles) {
    solver.each_member([&](int i) { solver.member[i] = load_member(job, first_member + i); });
    solver.each_link([&](int k) {
      solver.link[k] = load_link(job, first_link + k, solver.member[solver.first(k)].slot,
                                 solver.member[solver.second(k)].slot);
    });
  }

  // True for one thread of the team.
  HD static bool leads() { return true; }
  // Before each_moving.
  HD static void read_particles() {}

  // Calls body(member) for each that the thread owns.
  template <class Body>
  HD void each_own(const Body& body) {
    solver.each_member([&](int i) { body(solver.member[i]); });
  }
  // Calls body(member, particle) for each of those that is not frozen.
  template <class Body>
  HD void each_moving(const Body& body) {
    each_own([&](MemberState& member) {
      if (member.inverse_mass == 0) return;
      Particle particle(particles_, member.slot);
      particle.velocity = member.velocity;
      body(member, particle);
    });
  }

  // From the owners to all solvers, and back.
  HD static void share(Vec3 MemberState::* /*vector*/) {}
  template <class Vector>
  HD static void take(Vector MemberState::* /*vector*/) {}

  Solver<Storage> solver;
  std::uint32_t first_link;

 private:
  const ParticleArrays& particles_;
};

}  // namespace perdure::engine
