#pragma once

#include "physics/kernels/force_job.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure {

template <class K>
struct ExternalLoop {
  ForceJob job;
  Field field;

  HD void operator()(std::uint32_t slot) const {
    const ParticleArrays& particles = job.particles;
    if (!field.group.contains(particles, slot)) return;
    ExternalTerm term =
        job.entry<K>(field.entry_of_type[particles.sites[slot].type]).kernel(Body(particles, slot), job.step);
    if (job.step.dimensions == 2) term.force.z = 0;
    particles.forces[slot] =
        wrapping_add(particles.forces[slot], job.quanta(job.clamped(term.force), job.force_scale, slot));
    if (particles.torques != nullptr) {
      particles.torques[slot] =
          wrapping_add(particles.torques[slot], job.quanta(term.torque, job.energy_scale, slot));
    }
    if (job.energy != nullptr) job.energy->add(term.energy);
  }
};

template <class K>
void launch_external(Device& device, const ForceJob& job, const Field& field) {
  for_each(device, K::name, job.particles.count, ExternalLoop<K>{job, field});
}

}  // namespace perdure
