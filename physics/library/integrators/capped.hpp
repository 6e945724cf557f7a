#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// Slows a particle that would go further than `displacement` in `time`.
HD void cap_speed(Particle& p, Real displacement, Real time) {
  const Real path = norm(p.velocity) * time;
  if (!(path > displacement)) return;
  // In a deep overlap the square of the speed is past a float's range.
  p.velocity *= math::is_finite(path)
                    ? displacement / path
                    : static_cast<Real>(displacement / (norm(p.velocity.as<double>()) * time));
}

// Limits the speed, so that overlapping particles part without blowing up.
struct Capped {
  static constexpr auto name = "capped";
  static constexpr auto summary = "velocity Verlet with a longest move, to push overlapping particles apart";
  static constexpr bool relaxes = true;

  Real max_displacement;
  double damping_time;
  Real loss;

  void parameters(auto& p) {
    p("max_displacement", max_displacement, positive).about("of a particle in one step");
    p("damping_time", damping_time, positive)
        .default_to(INFINITY)
        .about("over which a free particle's velocity decays by a factor of e");
  }

  void prepare(const Context& context) { loss = static_cast<Real>(-math::expm1(-context.dt / damping_time)); }

  HD void before_forces(Particle& p, const Step& step) const {
    p.add_velocity(-loss * p.velocity);
    half_kick(p, step);
    p.drift(step.dt);
  }
  HD void after_forces(Particle& p, const Step& step) const { half_kick(p, step); }

  HD void half_kick(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    cap_speed(p, max_displacement, step.dt);
  }
};

}  // namespace perdure::library
