// The steps of an integrator that inherits a splitting, in one launch with its constraints.

#include "physics/constraints/loops/cluster_loop.hpp"

namespace perdure::engine {
namespace {

HD void prefetch(const double* value) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(value));
#else
  __builtin_prefetch(value);
#endif
}

template <class Team>
HD void half_kick(Team& team, const HookCall& when) {
  team.each_moving([&](MemberState& member, Particle& particle) {
    call_hook<Hook::after_forces>(VelocityVerlet{}, particle, when);
    member.velocity = particle.velocity;
  });
}

struct EndStep {
  static constexpr bool has_singles = true;
  HookCall when;
  KineticSums kinetic;

  HD bool begin() { return when.begin(); }
  HD static bool follows_a_force() { return true; }

  template <class Team>
  HD static void prepare(Team& team) {
    team.solver.factor();
  }

  template <class Team>
  HD void operator()(Team& team) const {
    half_kick(team, when);
    project(team, &MemberState::velocity);
    store_velocities(team);
    if (kinetic.sums == nullptr) return;
    team.each_moving([&](MemberState& /*member*/, Particle& particle) {
      add_kinetic_energy(particle, kinetic.sums, kinetic.by_axis);
    });
    if (kinetic.kick_time != 0) add_kick_energy(team, kinetic);
  }
};

// RATTLE, and with `has_bath` the same around BAOAB's friction and noise. Velocities and noise are then both
// projected, so that the heat counts only what stays in the system.
template <bool has_bath>
struct BeginStep {
  static constexpr bool has_singles = true;
  HookCall earlier, when;
  bool ends_earlier_step;
  const unbiased::Factors *end_scale, *begin_scale;  // may be null
  StepRows baths;
  Baoab bath{};  // of the step

  HD bool begin() {
    earlier.begin();
    const bool is_due = when.begin();
    if constexpr (has_bath) bath = *baths.at<Baoab>(when.step.number);
    return is_due;
  }
  HD bool follows_a_force() const { return ends_earlier_step; }

  // Leaves the noise in the moves.
  template <class Team>
  HD void prepare(Team& team) const {
    if (ends_earlier_step || has_bath) team.solver.factor();
    if constexpr (has_bath) {
      team.each_own([&](MemberState& member) {
        Vec3 normal = Noise(when.noise_key, when.step.number, member.id_index).normal3(0);
        if (when.step.dimensions == 2) normal.z = 0;
        member.move = bath.spread_of_unit_mass * math::sqrt(member.inverse_mass) * normal;
      });
      project(team, &MemberState::move);
    }
  }

  template <class Team>
  HD void operator()(Team& team) const {
    if constexpr (has_bath)
      team.each_moving([&](MemberState& /*member*/, Particle& particle) { prefetch(&bath.heat[particle]); });
    if (ends_earlier_step) {
      half_kick(team, earlier);
      project(team, &MemberState::velocity);
    } else {
      scale(team, end_scale, when.step.number - 1);
      scale(team, begin_scale, when.step.number);
    }
    half_kick(team, when);
    if constexpr (has_bath) {
      project(team, &MemberState::velocity);
      team.each_moving([&](MemberState& member, Particle& particle) {
        particle.begin_hook(when.step, when.noise_key, when.dithers_kicks);
        bath.exchange_heat(particle, member.move);
        member.move = when.step.dt / 2 * (member.velocity + particle.velocity);
        member.velocity = particle.velocity;
      });
    } else {
      team.each_own([&](MemberState& member) { member.move = when.step.dt * member.velocity; });
    }
    move_constrained(team, true, when);
  }

  template <class Team>
  HD static void scale(Team& team, const unbiased::Factors* factors, std::int64_t step) {
    if (factors == nullptr) return;
    team.each_moving([&](MemberState& member, Particle& /*particle*/) {
      member.velocity = factors->times(member.velocity, step);
    });
  }
};

}  // namespace

void kick_clusters(Device& device, const ClusterJob& job, const HookCall& when, const KineticSums& kinetic) {
  for_each_cluster(device, "kick clusters", job, EndStep{when, kinetic});
}

void move_clusters(Device& device, const ClusterJob& job, const ParticlePass& pass, Splitting splitting,
                   StepRows baths) {
  const auto run = [&]<bool has_bath>() {
    for_each_cluster(
        device, "move clusters", job,
        BeginStep<has_bath>{pass.earlier, pass.later, pass.kind == ParticlePass::Kind::after_then_before,
                            pass.applies_end_scale ? &pass.scales->after_end : nullptr,
                            pass.applies_begin_scale ? &pass.scales->after_begin : nullptr, baths});
  };
  splitting == Splitting::baoab ? run.operator()<true>() : run.operator()<false>();
}

}  // namespace perdure::engine
