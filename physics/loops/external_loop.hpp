#pragma once

#include "physics/loops/force_job.hpp"
#include "runtime/device/for_each.hpp"

// The loop of an external force, such as a field or a wall: one kernel call for each particle.
namespace perdure::engine {

// Without `measures`, the compiler drops the energy, and the reading of whatever only that needs.
template <class K, bool measures>
struct ExternalLoop {
  ForceJob job;
  ExternalTargets field;

  HD bool begin() { return job.begin(); }
  HD bool starts_early() const { return job.follows_a_force(); }

  HD void operator()(std::uint32_t slot) const {
    const ParticleArrays& particles = job.particles;
    if (!field.group.contains(particles, slot)) {
      if (job.sets_forces) job.add_force(slot, {});
      return;
    }
    ExternalTerm term = job.entry<K>(field.entry_of_type[particles.positions[slot].type])
                            .kernel(Body(particles, slot), job.step);
    if (job.step.dimensions == 2) term.force.z = 0;
    await_earlier_launches();
    job.add_force(slot, job.checked(job.clamped(term.force), slot).as<double>());
    if (particles.torques != nullptr) particles.torques[slot] += job.checked(term.torque, slot).as<double>();
    if constexpr (measures) job.energy->add(term.energy);
  }
};

template <class K>
void launch_external(Device& device, const ForceJob& job, const ExternalTargets& field) {
  const auto run = [&](const auto& loop) { for_each(device, K::name, job.particles.count, loop); };
  job.energy != nullptr ? run(ExternalLoop<K, true>{job, field}) : run(ExternalLoop<K, false>{job, field});
}

}  // namespace perdure::engine
