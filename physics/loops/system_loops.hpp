#pragma once

#include "physics/loops/force_job.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/exact_sum.hpp"
#include "runtime/exact/unbiased.hpp"

// Loops over the particles that need no kernel.
namespace perdure::engine {

// Of a particle that has a mass.
HD Vec3 velocity_before_kick(const ParticleArrays& particles, std::uint32_t slot, double kick_time) {
  const VelocityMass motion = particles.velocities[slot];
  return motion.velocity -
         (kick_time != 0 ? (kick_time / motion.mass * particles.forces[slot]).as<Real>() : Vec3{});
}

// Makes the sums ready to be read, and to be added to afresh.
void close_sums(Device& device, ExactSum* sums, std::size_t count, const Moment& when = {});

// Forces or torques.
void clear_vectors(Device& device, Vec3d* vectors, std::uint32_t count, const Moment& when);

// Adds m v_a v_b to six sums: xx, yy, zz, xy, xz, yz. The velocities are those before a kick of this length,
// and a seventh sum gets twice the energy that the kick gave.
void add_kinetic_tensor(Device& device, const ParticleArrays& particles, const Group& group, double kick_time,
                        ExactSum* sums);

// One particle's share of the six.
HD void add_motion(Real mass, Vec3 velocity, ExactSum* sums) {
  Real parts[6];
  virial_of(velocity, mass * velocity, parts);
  for (int part = 0; part < 6; ++part) sums[part].add(parts[part]);
}

// The first adds a group's momentum and then its mass to these sums. The second takes all particles' closed
// ones.
inline constexpr std::size_t momentum_sum_count = 4;
void add_momentum(Device& device, const ParticleArrays& particles, const Group& group, ExactSum* sums);
void subtract_drift(Device& device, const ParticleArrays& particles, const ExactSum* sums);

// Multiplies by factors that lie on the device.
void scale_velocities(Device& device, const ParticleArrays& particles, const Group& group,
                      const unbiased::Factors* factors, const Moment& when);

// The first stops all particles, and keeps their velocities in `held`. The second gives a group's back.
void hold_velocities(Device& device, const ParticleArrays& particles, Vec3* held);
void release_velocities(Device& device, const ParticleArrays& particles, const Group& group, Vec3* held);

// To its lengths at that step, on the way from the first to the last of the stage.
void resize_box(Device& device, Geometry* geometry, Vec3d first_lengths, Vec3d last_lengths,
                const Moment& when);

}  // namespace perdure::engine
