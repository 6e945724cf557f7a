#pragma once

#include <cstddef>
#include <cstdint>

#include "physics/api/particle.hpp"
#include "physics/api/state.hpp"
#include "physics/api/system.hpp"
#include "physics/loops/moment.hpp"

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
  static constexpr bool has_interval = requires(const K k) { std::int64_t{k.coupling_interval()}; };
};

// The factors that `end_step` and `begin_step` gave to System::scale_velocities.
struct VelocityScales {
  unbiased::Factors after_end, after_begin;
};

// One hook in one step.
struct HookCall : Moment {
  std::uint64_t noise_key = 0;
  bool dithers_kicks = false;  // see ForceField::needs_dithered_kicks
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

// Twice the kinetic energy, to one sum or to one for each axis.
HD void add_kinetic_energy(const Particle& particle, ExactSum* sums, bool by_axis) {
  if (!by_axis) return sums[0].add(2 * particle.kinetic_energy());
  const Vec3 twice = particle.mass() * product(particle.velocity, particle.velocity);
  for (int axis = 0; axis < 3; ++axis) sums[axis].add(twice[axis]);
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
  bool has_massless;        // in the group
  HookCall earlier, later;  // only after_then_before has an earlier call

  StepRows kernels;

  // For an integrator with global hooks.
  const VelocityScales* scales = nullptr;
  // `before` can first scale the velocities, and `after` can go on to measure.
  bool applies_end_scale = false, applies_begin_scale = false, measures = false;

  ExactSum* sums = nullptr;  // three of the kinetic energy, then the declared ones
};

// The long-range correction, times the volume. The virial is that of one axis.
struct Tail {
  double energy = 0, virial = 0;
};

// One launch of global hooks, which one thread runs: one that sees the sums, or begin_step, or end_step and
// then the next step's begin_step.
struct GlobalPass {
  bool reads_sums = false, begins_step = false;
  bool only_ramps = false;  // between couplings, a step begins without begin_step
  Hook reading_hook = Hook::end_step;
  HookCall reading, beginning;

  void* device_struct = nullptr;
  StepRows ramped;  // what the config gives the struct; before begin_step it gets what has changed there
  Measured* measured = nullptr;
  VelocityScales* scales = nullptr;
  Geometry* geometry = nullptr;
  System::Facts facts{};

  ExactSum* sums = nullptr;     // the launch closes them
  std::uint32_t sum_count = 0;  // of the declared ones
  std::uint32_t sum_offsets[integrator_sums_max]{};

  ExactSum* force_sums = nullptr;  // see ForceSums
  std::uint32_t forces = 0;
  bool closes_force_sums = false;
  StepRows tails;
};

}  // namespace perdure::engine
