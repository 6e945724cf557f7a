#pragma once

#include <utility>

#include "physics/loops/integrator_job.hpp"
#include "runtime/device/for_each.hpp"

// The loop that calls an integrator's hooks for each of its particles.
namespace perdure::engine {

template <class K, ParticlePass::Kind kind>
struct ParticleLoop {
  using Kind = ParticlePass::Kind;

  ParticlePass pass;

  HD bool begin() {
    if constexpr (kind == Kind::after_then_before) pass.earlier.begin();
    return pass.later.begin();
  }

  HD void operator()(std::uint32_t slot) const {
    if (!pass.group.contains(pass.particles, slot)) return;
    // Without the flag, every other load would wait for the mass.
    if (pass.has_massless && pass.particles.velocities[slot].mass == 0) return;
    const std::int64_t step = pass.later.step.number;
    const K& kernel = *pass.kernels.at<K>(step);
    Particle particle(pass.particles, slot);
    if constexpr (Hooks<K>::global && kind == Kind::before) {
      if (pass.applies_end_scale)
        particle.velocity = pass.scales->after_end.times(particle.velocity, step - 1);
      if (Hooks<K>::begin_step && pass.applies_begin_scale)
        particle.velocity = pass.scales->after_begin.times(particle.velocity, step);
    }

    if constexpr (kind == Kind::enter) call_hook<Hook::enter>(kernel, particle, pass.later);
    if constexpr (kind == Kind::after_then_before)
      call_hook<Hook::after_forces>(*pass.kernels.at<K>(step - 1), particle, pass.earlier);
    if constexpr (kind == Kind::after_then_before || kind == Kind::before)
      call_hook<Hook::before_forces>(kernel, particle, pass.later);
    if constexpr (kind == Kind::after) call_hook<Hook::after_forces>(kernel, particle, pass.later);
    if constexpr (kind != Kind::measure) particle.store_velocity();
    if constexpr (kind == Kind::measure || (kind == Kind::after && Hooks<K>::end_step)) {
      if (pass.measures) measure(kernel, particle);
    }
  }

  HD void measure(const K& kernel, Particle& particle) const {
    add_kinetic_energy(particle, pass.sums, Hooks<K>::needs_pressure);
    if constexpr (Hooks<K>::measure) {
      particle.begin_hook(pass.later.step, pass.later.noise_key, pass.later.dithers_kicks);
      Sums sums(pass.sums + 3);
      kernel.measure(std::as_const(particle), sums);
    }
  }
};

template <class K>
void launch_particle_pass(Device& device, const ParticlePass& pass) {
  using Kind = ParticlePass::Kind;
  const auto run = [&]<Kind kind>() {
    if (pass.kind == kind) for_each(device, K::name, pass.particles.count, ParticleLoop<K, kind>{pass});
  };
  run.template operator()<Kind::before>();
  run.template operator()<Kind::after>();
  if constexpr (Hooks<K>::enter) run.template operator()<Kind::enter>();
  if constexpr (!Hooks<K>::global || Hooks<K>::has_interval)
    run.template operator()<Kind::after_then_before>();
  if constexpr (Hooks<K>::global || Hooks<K>::measure) run.template operator()<Kind::measure>();
}

}  // namespace perdure::engine
