#pragma once

#include <utility>

#include "physics/constraints/cluster_job.hpp"
#include "physics/constraints/solver.hpp"
#include "runtime/device/for_each.hpp"

// The loop that gives each cluster to one thread.
namespace perdure::engine {

// The Particles of a small cluster are all made at once, so that a GPU thread waits for memory once.
template <class Storage, bool = Storage::is_small>
struct ClusterParticles {
  HD ClusterParticles(const ParticleArrays& particles, const MemberState* members)
      : ClusterParticles(particles, members, std::make_index_sequence<Storage::members>()) {}
  template <std::size_t... i>
  HD ClusterParticles(const ParticleArrays& particles, const MemberState* members, std::index_sequence<i...>)
      : all{Particle(particles, members[i].slot)...} {}
  HD Particle& operator[](int i) { return all[i]; }

  Particle all[Storage::members];
};

template <class Storage>
struct ClusterParticles<Storage, false> {
  HD ClusterParticles(const ParticleArrays& particles, const MemberState* members)
      : particles(particles), members(members) {}
  HD Particle operator[](int i) const { return {particles, members[i].slot}; }

  const ParticleArrays& particles;
  const MemberState* members;
};

// A cluster with its bonds and velocities read in, and no moves yet.
template <class Storage>
struct LoadedCluster {
  Solver<Storage>& solver;
  ClusterParticles<Storage>& particles;
  std::uint32_t first_member, first_link;

  // Calls body(member, particle) for each that is not frozen.
  template <class Body>
  HD void each_moving(const Body& body) const {
    solver.each_member([&](int i) {
      if (solver.member[i].inverse_mass == 0) return;
      auto&& particle = particles[i];
      particle.velocity = solver.member[i].velocity;
      body(solver.member[i], particle);
    });
  }

  HD void project_velocities() const {
    solver.factor();
    solver.project(&MemberState::velocity);
  }
  HD void store_velocities() const {
    each_moving([](MemberState& /*member*/, Particle& particle) { particle.store_velocity(); });
  }

  // As Solver::correct_moves. If that fails, the cluster stays where it is.
  HD void correct_moves(bool directions_follow, const HookCall& when) const {
    if (Storage::is_small && solver.links == 0) return;
    if (solver.correct_moves(directions_follow)) return;
    when.report(solver.member[0].id_index, FaultReason::constraints_not_met);
    solver.each_member([&](int i) { solver.member[i].move = {}; });
  }
  // Takes the moves, and stores the velocities.
  HD void move(const HookCall& when) const {
    each_moving([&](MemberState& member, Particle& particle) {
      particle.begin_hook(when.step, when.noise_key, when.dithers_kicks);
      particle.move(member.move);
      particle.end_hook(when.report);
      particle.store_velocity();
    });
  }
};

// Work has `bool begin()`, and a call operator that takes any LoadedCluster.
template <class Work>
struct ClusterLoop {
  ClusterJob job;
  Work work;

  HD void operator()(std::uint32_t thread) const {
    const auto& runs = job.clusters.runs;
    if (thread < runs[1].first_thread) return general(thread);
    if (thread < runs[2].first_thread) return small<4, 3>(runs[1], thread);
    if (thread < runs[3].first_thread) return small<3, 3>(runs[2], thread);
    if (thread < runs[4].first_thread) return small<3, 2>(runs[3], thread);
    if (thread < runs[5].first_thread) return small<2, 1>(runs[4], thread);
    if constexpr (Work::has_singles) small<1, 0>(runs[5], thread);
  }

  HD void general(std::uint32_t index) const {
    const ClusterArrays& arrays = job.clusters;
    if (index >= arrays.runs[0].count) return;
    const ClusterPlace cluster = arrays.general[index];
    Solver<GeneralShape> solver{GeneralShape::of(
        cluster, arrays.links + cluster.first_link, arrays.member_states + cluster.first_member,
        arrays.link_states + cluster.first_link, arrays.matrices + arrays.first_entries[index])};
    run(solver, cluster.first_member, cluster.first_link);
  }

  template <int members, int links>
  HD void small(const ShapeRun& shape, std::uint32_t thread) const {
    const std::uint32_t index = thread - shape.first_thread;
    if (index >= shape.count) return;
    Solver<SmallShape<members, links>> solver{};
    run(solver, shape.first_member + members * index, shape.first_link + links * index);
  }

  template <class Storage>
  HD void run(Solver<Storage>& solver, std::uint32_t first_member, std::uint32_t first_link) const {
    const ParticleArrays& arrays = job.particles;
    solver.each_member([&](int i) {
      const std::uint32_t id_index = job.clusters.members[first_member + i];
      solver.member[i] = {id_index, arrays.slots[id_index]};
    });
    ClusterParticles<Storage> particles(arrays, solver.member);
    bool any_moves = false;
    solver.each_member([&](int i) {
      MemberState& member = solver.member[i];
      const VelocityMass motion = arrays.velocities[member.slot];
      const bool moves =
          motion.mass != 0 && job.group.contains(arrays.positions[member.slot].type, member.id_index);
      member.inverse_mass = moves ? math::reciprocal(motion.mass) : 0;
      member.velocity = motion.velocity;
      any_moves |= moves;
    });
    solver.each_link([&](int k) {
      solver.set_bond(
          k, arrays.separation(solver.member[solver.first(k)].slot, solver.member[solver.second(k)].slot),
          job.clusters.links[first_link + k].length2);
    });
    if (any_moves) work(LoadedCluster<Storage>{solver, particles, first_member, first_link});
  }
};

#ifdef __CUDACC__
// Small blocks, so that a few thousand clusters spread over all multiprocessors.
template <class Work>
struct ClusterBlocks {
  static constexpr int block = 64, resident_blocks = 0;
  ClusterLoop<Work> loop;

  __device__ __forceinline__ void operator()() const {
    if (ClusterLoop<Work> own = loop; own.work.begin()) own(blockIdx.x * block + threadIdx.x);
  }
};
#endif

template <class Work>
__attribute__((flatten)) void solve_clusters(const ClusterLoop<Work> loop, std::uint32_t begin,
                                             std::uint32_t end) {
  for (; begin < end; ++begin) loop(begin);
}

template <class Work>
void for_each_cluster(Device& device, const char* name, const ClusterJob& job, const Work& work) {
  const ShapeRun& singles = job.clusters.runs[shape_count - 1];
  const std::uint32_t threads = singles.first_thread + (Work::has_singles ? singles.count : 0);
  ClusterLoop<Work> loop{job, work};
#ifdef __CUDACC__
  if (device.is_gpu()) return launch(device, name, threads, ClusterBlocks<Work>{loop});
#endif
  if (!loop.work.begin()) return;
  launch_on_cpu(device, name, [&] {
    device.team().for_ranges(
        threads, [&](std::uint32_t begin, std::uint32_t end) { solve_clusters(loop, begin, end); });
  });
}

}  // namespace perdure::engine
