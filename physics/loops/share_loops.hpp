#pragma once

#include "physics/loops/integrator_job.hpp"
#include "physics/loops/particle_share.hpp"
#include "runtime/device/device.hpp"

// The loops around Force::add_shares.
namespace perdure::engine {

// Sets each share to its type's tail correction.
void start_shares(Device& device, const ParticleArrays& particles, const Tail* tails, ParticleShare* shares);
// Sets the group's velocities in the shares: those before a kick of this length.
void share_velocities(Device& device, const ParticleArrays& particles, const Group& group, double kick_time,
                      ParticleShare* shares);

void copy_velocities(Device& device, const ParticleArrays& particles, VelocityMass* to);

}  // namespace perdure::engine
