#pragma once

#include <new>

#include "physics/constraints/one_thread.hpp"

namespace perdure::engine::gpu {

// The team of a small cluster on a GPU: a thread for each member, which also reads one link. A step waits for
// the longest thread, and most of the work belongs to single members. All threads of a warp must take part.
template <class Storage>
struct Lanes {
  static constexpr int width = lanes_for(Storage::members);

  // A team that only fills its warp has no moving member.
  __device__ __forceinline__ Lanes(const ClusterJob& job, std::uint32_t first_member,
                                   std::uint32_t first_link, bool is_filler)
      : solver{},
        first_link(first_link),
        particles_(job.particles),
        lane_(static_cast<int>(threadIdx.x % width)),
        own_(load_member(job, first_member + math::min(lane_, Storage::members - 1))) {
    const int k = math::min(lane_, Storage::links - 1);
    LinkState link{};
    if constexpr (Storage::links > 0)
      link = load_link(job, first_link + k, from(Storage::first(k), own_.slot),
                       from(Storage::second(k), own_.slot));
    if (is_filler || lane_ >= Storage::members) own_.inverse_mass = 0;
    solver.member[0].id_index = own_.id_index;  // for the thread that leads
    solver.each_member([&](int i) { solver.member[i].inverse_mass = from(i, own_.inverse_mass); });
    solver.each_link([&](int l) {
      solver.link[l] = LinkState::of(from(l, link.bond), from(l, link.length2), from(l, link.excess));
    });
  }

  // The rest is as in OneThread.
  __device__ __forceinline__ bool leads() const { return lane_ == 0; }
  // All of it at once, so that the thread waits for memory once.
  __device__ __forceinline__ void read_particles() { new (&particle_) Particle(particles_, own_.slot); }

  template <class Body>
  __device__ __forceinline__ void each_own(const Body& body) {
    body(own_);
  }
  template <class Body>
  __device__ __forceinline__ void each_moving(const Body& body) {
    particle_.velocity = own_.velocity;
    if (own_.inverse_mass != 0) body(own_, particle_);
  }

  __device__ __forceinline__ void share(Vec3 MemberState::*vector) {
    solver.each_member([&](int i) { solver.member[i].*vector = from(i, own_.*vector); });
  }
  template <class Vector>
  __device__ __forceinline__ void take(Vector MemberState::*vector) {
    Vector mine = solver.member[0].*vector;
    solver.each_member([&](int i) {
      const Vector other = solver.member[i].*vector;
      mine = {i == lane_ ? other.x : mine.x, i == lane_ ? other.y : mine.y, i == lane_ ? other.z : mine.z};
    });
    own_.*vector = mine;
  }

  Solver<Storage> solver;
  std::uint32_t first_link;

 private:
  template <class Number>
  __device__ __forceinline__ static Number from(int lane, Number value) {
    return width == 1 ? value : __shfl_sync(~0U, value, lane, width);
  }
  __device__ __forceinline__ static Vec3 from(int lane, Vec3 value) {
    return {from(lane, value.x), from(lane, value.y), from(lane, value.z)};
  }

  const ParticleArrays& particles_;
  int lane_;
  MemberState own_;
  union {
    Particle particle_;
  };
};

}  // namespace perdure::engine::gpu
