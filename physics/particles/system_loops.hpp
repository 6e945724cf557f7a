#pragma once

#include "physics/particles/particle_arrays.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/device.hpp"
#include "runtime/exact/exact_sum.hpp"

// Small loops of the engine's own.
namespace perdure {

void close_sums(Device& device, ExactSum* sums, std::size_t count);

// Adds m v_a v_b to six sums: xx, yy, zz, xy, xz, yz.
void add_kinetic_tensor(Device& device, const ParticleArrays& particles, const Group& group, ExactSum* sums);

// Sets the total momentum to zero. It borrows four sums.
void remove_drift(Device& device, const ParticleArrays& particles, ExactSum* sums);

// Multiplies by a vector that lies on the device.
void scale_velocities(Device& device, const ParticleArrays& particles, const Group& group,
                      const Vec3* factors);

void resize_box(Device& device, Geometry* geometry, Vec3d lengths, const FaultReporter& report);

}  // namespace perdure
