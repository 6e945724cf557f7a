#include "physics/loops/system_loops.hpp"

#include "physics/api/system.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

struct CloseSums : Moment {
  ExactSum* sums;
  HD void operator()(std::uint32_t i) const {
    sums[i / ExactSum::bins].close(static_cast<int>(i % ExactSum::bins));
  }
};

struct ClearVectors : Moment {
  Vec3d* vectors;
  HD void operator()(std::uint32_t slot) const { vectors[slot] = {}; }
};

struct AddKineticTensor {
  ParticleArrays particles;
  Group group;
  double kick_time;
  ExactSum* sums;
  HD void operator()(std::uint32_t slot) const {
    if (!group.contains(particles, slot)) return;
    const VelocityMass motion = particles.velocities[slot];
    if (motion.mass == 0) return;
    const Vec3 velocity = velocity_before_kick(particles, slot, kick_time);
    add_motion(motion.mass, velocity, sums);
    sums[6].add(motion.mass * dot(motion.velocity - velocity, motion.velocity + velocity));
  }
};

struct AddMomentum {
  ParticleArrays particles;
  Group group;
  ExactSum* sums;
  HD void operator()(std::uint32_t slot) const {
    if (!group.contains(particles, slot)) return;
    const VelocityMass motion = particles.velocities[slot];
    for (int axis = 0; axis < 3; ++axis) sums[axis].add(motion.mass * motion.velocity[axis]);
    sums[3].add(motion.mass);
  }
};

struct SubtractDrift {
  ParticleArrays particles;
  const ExactSum* sums;
  HD void operator()(std::uint32_t slot) const {
    if (particles.velocities[slot].mass == 0) return;
    const Vec3d momentum{sums[0].total(), sums[1].total(), sums[2].total()};
    particles.velocities[slot].velocity -= (momentum / sums[3].total()).as<Real>();
  }
};

struct ScaleVelocities : Moment {
  ParticleArrays particles;
  Group group;
  const unbiased::Factors* factors;
  HD void operator()(std::uint32_t slot) const {
    if (group.contains(particles, slot))
      particles.velocities[slot].velocity = factors->times(particles.velocities[slot].velocity, step.number);
  }
};

// Moves velocities into `held` or out of it. Of a particle's two, one is always zero.
struct MoveVelocities {
  ParticleArrays particles;
  Group group;
  Vec3* held;
  bool holds;
  HD void operator()(std::uint32_t slot) const {
    if (!group.contains(particles, slot)) return;
    const Vec3 velocity = particles.velocities[slot].velocity + held[slot];
    particles.velocities[slot].velocity = holds ? Vec3{} : velocity;
    held[slot] = holds ? velocity : Vec3{};
  }
};

struct ResizeBox : Moment {
  Geometry* geometry;
  Vec3d first_lengths, last_lengths;
  HD void operator()(std::uint32_t /*thread*/) const {
    const Vec3d lengths = first_lengths + times.progress_at(step.number) * (last_lengths - first_lengths);
    const Vec3d now = geometry->box.lengths;
    scale_box(*geometry, {lengths.x / now.x, lengths.y / now.y, lengths.z / now.z}, report);
  }
};

}  // namespace

void close_sums(Device& device, ExactSum* sums, std::size_t count, const Moment& when) {
  for_each(device, "close sums", static_cast<std::uint32_t>(count * ExactSum::bins), CloseSums{when, sums});
}

void clear_vectors(Device& device, Vec3d* vectors, std::uint32_t count, const Moment& when) {
  for_each(device, "clear", count, ClearVectors{when, vectors});
}

void add_kinetic_tensor(Device& device, const ParticleArrays& particles, const Group& group, double kick_time,
                        ExactSum* sums) {
  for_each(device, "kinetic energy", particles.count, AddKineticTensor{particles, group, kick_time, sums});
}

void add_momentum(Device& device, const ParticleArrays& particles, const Group& group, ExactSum* sums) {
  for_each(device, "momentum", particles.count, AddMomentum{particles, group, sums});
}

void subtract_drift(Device& device, const ParticleArrays& particles, const ExactSum* sums) {
  for_each(device, "remove drift", particles.count, SubtractDrift{particles, sums});
}

void scale_velocities(Device& device, const ParticleArrays& particles, const Group& group,
                      const unbiased::Factors* factors, const Moment& when) {
  for_each(device, "scale velocities", particles.count, ScaleVelocities{when, particles, group, factors});
}

void hold_velocities(Device& device, const ParticleArrays& particles, Vec3* held) {
  for_each(device, "hold velocities", particles.count, MoveVelocities{particles, Group{}, held, true});
}

void release_velocities(Device& device, const ParticleArrays& particles, const Group& group, Vec3* held) {
  for_each(device, "release velocities", particles.count, MoveVelocities{particles, group, held, false});
}

void resize_box(Device& device, Geometry* geometry, Vec3d first_lengths, Vec3d last_lengths,
                const Moment& when) {
  for_each(device, "resize box", 1, ResizeBox{when, geometry, first_lengths, last_lengths});
}

}  // namespace perdure::engine
