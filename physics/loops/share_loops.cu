#include "physics/loops/share_loops.hpp"
#include "physics/loops/system_loops.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

struct StartShare {
  ParticleArrays particles;
  const Tail* tails;
  ParticleShare* shares;

  HD void operator()(std::uint32_t slot) const {
    const Box& box = particles.geometry->box;
    const Tail tail = tails[particles.positions[slot].type];
    const double energy = quotient(tail.energy, box.volume()), virial = quotient(tail.virial, box.volume());
    shares[slot] = {energy, {{virial, 0, 0}, {0, virial, 0}, {0, 0, box.dimensions == 3 ? virial : 0}}};
  }
};

struct ShareVelocity {
  ParticleArrays particles;
  Group group;
  double kick_time;
  ParticleShare* shares;

  HD void operator()(std::uint32_t slot) const {
    if (group.contains(particles, slot) && particles.velocities[slot].mass != 0)
      shares[slot].velocity = velocity_before_kick(particles, slot, kick_time);
  }
};

struct CopyVelocity {
  const VelocityMass* from;
  VelocityMass* to;

  HD void operator()(std::uint32_t slot) const { to[slot] = from[slot]; }
};

}  // namespace

void start_shares(Device& device, const ParticleArrays& particles, const Tail* tails, ParticleShare* shares) {
  for_each(device, "start shares", particles.count, StartShare{particles, tails, shares});
}

void share_velocities(Device& device, const ParticleArrays& particles, const Group& group, double kick_time,
                      ParticleShare* shares) {
  for_each(device, "share velocities", particles.count, ShareVelocity{particles, group, kick_time, shares});
}

void copy_velocities(Device& device, const ParticleArrays& particles, VelocityMass* to) {
  for_each(device, "copy velocities", particles.count, CopyVelocity{particles.velocities, to});
}

}  // namespace perdure::engine
