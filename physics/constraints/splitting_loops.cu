// The steps of an integrator that inherits a splitting, in one launch with its constraints.

#include "physics/constraints/cluster_loop.hpp"

namespace perdure::engine {
namespace {

template <class Storage>
HD void half_kick(const LoadedCluster<Storage>& cluster, const HookCall& when) {
  cluster.each_moving([&](MemberState& member, Particle& particle) {
    call_hook<Hook::after_forces>(VelocityVerlet{}, particle, when);
    member.velocity = particle.velocity;
  });
}

struct EndStep {
  static constexpr bool has_singles = true;
  HookCall when;
  ExactSum* kinetic_sums;  // may be null
  bool sums_by_axis;

  HD bool begin() { return when.begin(); }
  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    half_kick(cluster, when);
    cluster.project_velocities();
    cluster.store_velocities();
    if (kinetic_sums == nullptr) return;
    cluster.each_moving([&](MemberState& /*member*/, Particle& particle) {
      add_kinetic_energy(particle, kinetic_sums, sums_by_axis);
    });
  }
};

// RATTLE, and with `has_bath` the same around BAOAB's friction and noise.
template <bool has_bath>
struct BeginStep {
  static constexpr bool has_singles = true;
  HookCall earlier, when;
  bool ends_earlier_step;
  const unbiased::Factors *end_scale, *begin_scale;  // may be null
  StepRows baths;

  HD bool begin() {
    earlier.begin();
    return when.begin();
  }

  template <class Storage>
  HD void operator()(const LoadedCluster<Storage>& cluster) const {
    Solver<Storage>& solver = cluster.solver;
    const Real dt = when.step.dt;
    if (ends_earlier_step || has_bath) solver.factor();
    if (ends_earlier_step) {
      half_kick(cluster, earlier);
      solver.project(&MemberState::velocity);
    }
    if (end_scale != nullptr) scale(cluster, *end_scale, when.step.number - 1);
    if (begin_scale != nullptr) scale(cluster, *begin_scale, when.step.number);
    half_kick(cluster, when);
    if constexpr (has_bath) {
      stir(cluster);
    } else {
      solver.each_member([&](int i) { solver.member[i].move = dt * solver.member[i].velocity; });
    }

    solver.each_member([&](int i) { solver.member[i].free_move = solver.member[i].move; });
    cluster.correct_moves(false, when);
    const Real rate = math::reciprocal(dt);
    solver.each_member([&](int i) {
      MemberState& member = solver.member[i];
      member.velocity += rate * (member.move - member.free_move);
    });
    cluster.move(when);
  }

  template <class Storage>
  HD static void scale(const LoadedCluster<Storage>& cluster, unbiased::Factors factors, std::int64_t step) {
    cluster.each_moving([&](MemberState& member, Particle& /*particle*/) {
      member.velocity = factors.times(member.velocity, step);
    });
  }

  // Velocities and noise are both projected, so that the heat counts only what stays in the system. The
  // moves hold the noise meanwhile.
  template <class Storage>
  HD void stir(const LoadedCluster<Storage>& cluster) const {
    const Baoab bath = *baths.at<Baoab>(when.step.number);
    cluster.each_moving([&](MemberState& member, Particle& /*particle*/) {
      Vec3 normal = Noise(when.noise_key, when.step.number, member.id_index).normal3(0);
      if (when.step.dimensions == 2) normal.z = 0;
      member.move = bath.spread_of_unit_mass * math::sqrt(member.inverse_mass) * normal;
    });
    cluster.solver.project(&MemberState::velocity);
    cluster.solver.project(&MemberState::move);
    cluster.each_moving([&](MemberState& member, Particle& particle) {
      particle.begin_hook(when.step, when.noise_key, when.dithers_kicks);
      bath.exchange_heat(particle, member.move);
      member.move = when.step.dt / 2 * (member.velocity + particle.velocity);
      member.velocity = particle.velocity;
    });
  }
};

}  // namespace

void kick_clusters(Device& device, const ClusterJob& job, const ParticlePass& pass, bool sums_by_axis) {
  for_each_cluster(device, "kick clusters", job,
                   EndStep{pass.later, pass.measures ? pass.sums : nullptr, sums_by_axis});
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
