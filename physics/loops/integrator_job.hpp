#pragma once

#include <cstddef>
#include <cstdint>

#include "physics/api/particle.hpp"
#include "physics/api/state.hpp"
#include "physics/api/system.hpp"

// What the loops of an integrator are given.
namespace perdure::engine {

inline constexpr std::size_t integrator_bytes_max = 1024;
inline constexpr std::size_t integrator_sums_max = 16;

// An integrator's hooks. Their numbers go into their noise, so they are part of the numerics version.
enum class Hook : std::uint32_t {
  enter,
  before_forces,
  after_forces,
  start,
  begin_step,
  end_step,
  before_enter
};

// Which hooks a kernel has.
template <class K>
struct Hooks {
  static constexpr bool enter = requires(const K k, Particle& p, const Step& s) { k.enter(p, s); };
  static constexpr bool before_forces = requires(const K k, Particle& p, const Step& s) {
    k.before_forces(p, s);
  };
  static constexpr bool after_forces = requires(const K k, Particle& p, const Step& s) {
    k.after_forces(p, s);
  };
  static constexpr bool measure = requires(const K k, const Particle& p, Sums& s) { k.measure(p, s); };
  static constexpr bool before_enter = requires(K k, System& s) { k.before_enter(s); };
  static constexpr bool start = requires(K k, System& s) { k.start(s); };
  static constexpr bool begin_step = requires(K k, System& s) { k.begin_step(s); };
  static constexpr bool end_step = requires(K k, System& s) { k.end_step(s); };
  static constexpr bool global = before_enter || start || begin_step || end_step;
  static constexpr bool needs_pressure = requires { requires K::needs_pressure; };
};

// The factors that `end_step` and `begin_step` gave to System::scale_velocities.
struct VelocityScales {
  unbiased::Factors after_end, after_begin;
};

// One per-particle hook in one step.
struct HookCall {
  Step step;
  std::uint64_t noise_key;
  FaultReporter report;
  bool dithers_kicks;  // see ForceField::needs_dithered_kicks
};

template <Hook hook, class K>
HD void call_hook(const K& kernel, Particle& particle, const HookCall& when) {
  particle.begin_hook(when.step, when.noise_key, when.dithers_kicks);
  if constexpr (hook == Hook::enter && Hooks<K>::enter) kernel.enter(particle, when.step);
  if constexpr (hook == Hook::before_forces) kernel.before_forces(particle, when.step);
  if constexpr (hook == Hook::after_forces && Hooks<K>::after_forces)
    kernel.after_forces(particle, when.step);
  particle.end_hook(when.report);
}

// One launch over an integrator's particles.
struct ParticlePass {
  // The sequences of hooks that are compiled for each kernel.
  enum class Kind {
    enter,
    before,
    after_then_before,  // the end of one step and the start of the next, in one trip through memory
    after,
    measure,
  };

  Kind kind;
  ParticleArrays particles;
  Group group;
  HookCall earlier, later;  // only after_then_before has an earlier call

  // For an integrator with global hooks, whose struct lives on the device.
  const void* device_struct = nullptr;
  const VelocityScales* scales = nullptr;
  // `before` can first scale the velocities, and `after` can go on to measure.
  bool applies_end_scale = false, applies_begin_scale = false, measures = false;

  ExactSum* sums = nullptr;  // three of the kinetic energy, then the declared ones
};

// One global hook, on one thread.
struct GlobalPass {
  Hook hook;
  void* device_struct;
  Measured* measured;
  VelocityScales* scales;
  Geometry* geometry;
  System::Facts facts;
  FaultReporter report;

  // The closed sums, which every hook but begin_step sees.
  const ExactSum* sums;
  const ExactSum* virial;
  const ExactSum* energies;
  std::uint32_t energy_count;
  double tail_energy, tail_virial;  // times the volume
  std::uint32_t sum_count;
  std::uint32_t sum_offsets[integrator_sums_max];

  // For begin_step: a bit for each 4-byte word of the kernel that a ramp has changed.
  std::uint32_t ramped_words[integrator_bytes_max / 4 / 32];
};

}  // namespace perdure::engine
