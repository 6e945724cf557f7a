#pragma once

#include <utility>

#include "physics/loops/integrator_job.hpp"
#include "runtime/device/for_each.hpp"

// The loops that call an integrator's hooks: one over its particles, and one of a single thread.
namespace perdure::engine {

template <class K, ParticlePass::Kind kind>
struct ParticleLoop {
  using Kind = ParticlePass::Kind;

  ParticlePass pass;
  K earlier_kernel, later_kernel;  // they differ under a ramp

  HD void operator()(std::uint32_t slot) const {
    if (!pass.group.contains(pass.particles, slot)) return;
    const K& kernel = Hooks<K>::global ? *static_cast<const K*>(pass.device_struct) : later_kernel;
    Particle particle(pass.particles, slot);
    if constexpr (Hooks<K>::global && kind == Kind::before) {
      const std::int64_t step = pass.later.step.number;
      if (pass.applies_end_scale)
        particle.velocity = pass.scales->after_end.times(particle.velocity, step - 1);
      if (Hooks<K>::begin_step && pass.applies_begin_scale)
        particle.velocity = pass.scales->after_begin.times(particle.velocity, step);
    }

    if constexpr (kind == Kind::enter) call_hook<Hook::enter>(kernel, particle, pass.later);
    if constexpr (kind == Kind::after_then_before)
      call_hook<Hook::after_forces>(earlier_kernel, particle, pass.earlier);
    if constexpr (kind == Kind::after_then_before || kind == Kind::before)
      call_hook<Hook::before_forces>(kernel, particle, pass.later);
    if constexpr (kind == Kind::after) call_hook<Hook::after_forces>(kernel, particle, pass.later);
    if constexpr (kind != Kind::measure) particle.store_velocity();
    if constexpr (kind == Kind::measure || (kind == Kind::after && Hooks<K>::end_step)) {
      if (pass.measures) measure(kernel, particle);
    }
  }

  HD void measure(const K& kernel, Particle& particle) const {
    if constexpr (Hooks<K>::needs_pressure) {
      const Vec3 twice = particle.mass() * product(particle.velocity, particle.velocity);
      for (int axis = 0; axis < 3; ++axis) pass.sums[axis].add(twice[axis]);
    } else {
      pass.sums[0].add(2 * particle.kinetic_energy());
    }
    if constexpr (Hooks<K>::measure) {
      particle.begin_hook(pass.later.step, pass.later.noise_key, pass.later.dithers_kicks);
      Sums sums(pass.sums + 3);
      kernel.measure(std::as_const(particle), sums);
    }
  }
};

template <class K>
void launch_particle_pass(Device& device, const ParticlePass& pass, const void* earlier, const void* later) {
  using Kind = ParticlePass::Kind;
  const auto run = [&]<Kind kind>() {
    for_each(device, K::name, pass.particles.count,
             ParticleLoop<K, kind>{pass, *static_cast<const K*>(earlier), *static_cast<const K*>(later)});
  };
  if (pass.kind == Kind::before) run.template operator()<Kind::before>();
  if (pass.kind == Kind::after) run.template operator()<Kind::after>();
  if constexpr (Hooks<K>::enter) {
    if (pass.kind == Kind::enter) run.template operator()<Kind::enter>();
  }
  if constexpr (!Hooks<K>::global) {
    if (pass.kind == Kind::after_then_before) run.template operator()<Kind::after_then_before>();
  }
  if constexpr (Hooks<K>::global || Hooks<K>::measure) {
    if (pass.kind == Kind::measure) run.template operator()<Kind::measure>();
  }
}

template <class K>
struct GlobalLoop {
  GlobalPass pass;
  K ramped;

  HD void operator()(std::uint32_t /*thread*/) const {
    K& kernel = *static_cast<K*>(pass.device_struct);
    if (pass.hook == Hook::begin_step) {
      copy_ramped_words();
    } else {
      read_sums();
    }

    System system(pass.facts, *pass.measured, *pass.geometry, pass.report);
    if constexpr (Hooks<K>::before_enter) {
      if (pass.hook == Hook::before_enter) kernel.before_enter(system);
    }
    if constexpr (Hooks<K>::start) {
      if (pass.hook == Hook::start) kernel.start(system);
    }
    if constexpr (Hooks<K>::begin_step) {
      if (pass.hook == Hook::begin_step) kernel.begin_step(system);
    }
    if constexpr (Hooks<K>::end_step) {
      if (pass.hook == Hook::end_step) kernel.end_step(system);
    }
    const auto factors = unbiased::Factors::of(system.velocity_factors());
    if (!is_finite(factors.whole)) pass.report(0, FaultReason::velocity_not_finite);
    (pass.hook == Hook::begin_step ? pass.scales->after_begin : pass.scales->after_end) = factors;
  }

  HD void copy_ramped_words() const {
    for (std::size_t word = 0; word < sizeof(K) / 4; ++word) {
      if ((pass.ramped_words[word / 32] >> word % 32 & 1) == 0) continue;
      memcpy(static_cast<char*>(pass.device_struct) + 4 * word,
             reinterpret_cast<const char*>(&ramped) + 4 * word, 4);
    }
  }

  HD void read_sums() const {
    Measured& measured = *pass.measured;
    measured = {{pass.sums[0].total(), 0, 0}};
    if constexpr (Hooks<K>::needs_pressure) {
      const double volume = pass.geometry->box.volume();
      for (int axis = 0; axis < pass.geometry->box.dimensions; ++axis) {
        measured.twice_kinetic[axis] = pass.sums[axis].total();
        measured.virial[axis] = pass.virial[axis].total() + pass.tail_virial / volume;
      }
      measured.potential_energy = pass.tail_energy / volume;
      for (std::uint32_t force = 0; force < pass.energy_count; ++force)
        measured.potential_energy += pass.energies[force].total();
    }
    for (std::uint32_t sum = 0; sum < pass.sum_count; ++sum) {
      reinterpret_cast<Sum*>(static_cast<char*>(pass.device_struct) + pass.sum_offsets[sum])->total =
          pass.sums[3 + sum].total();
    }
  }
};

template <class K>
void launch_global_pass(Device& device, const GlobalPass& pass, const void* ramped) {
  for_each(device, K::name, 1, GlobalLoop<K>{pass, *static_cast<const K*>(ramped)});
}

}  // namespace perdure::engine
