#pragma once

#include <perdure/kernel.hpp>

#include "physics/library/integrators/brownian.hpp"

namespace perdure::library {

// A Brownian particle that swims along its own x axis, while torques and noise turn it.
struct ActiveBrownian {
  static constexpr auto name = "active_brownian";
  static constexpr auto summary = "overdamped particles that swim at constant speed and turn by diffusion";
  static constexpr bool rotates = true;
  static constexpr bool is_overdamped = true;

  Brownian passive;
  double speed, rotational_diffusion, rotational_friction;
  Real swim_length, turn_per_torque, turn_spread;

  void parameters(auto& p) {
    p("speed", speed).about("of a free particle, along its own x axis");
    p("rotational_diffusion", rotational_diffusion, non_negative).about("in square radians per time");
    p("rotational_friction", rotational_friction, positive)
        .default_to(1)
        .about("torque per angular velocity");
    passive.parameters(p);
  }

  static void load(KernelSetup& setup) { Brownian::load(setup); }

  void prepare(const Context& context) {
    passive.prepare(context);
    swim_length = static_cast<Real>(speed * context.dt);
    turn_per_torque = static_cast<Real>(context.dt / rotational_friction);
    turn_spread = static_cast<Real>(math::sqrt(2 * rotational_diffusion * context.dt));
  }

  HD void before_forces(Particle& p, const Step& step) const {
    passive.before_forces(p, step);
    p.move(swim_length * p.direction());
    // Not p.normal3: in two dimensions the turn is about z.
    p.rotate(turn_per_torque * p.torque() + turn_spread * p.noise().normal3(2));
  }
};

}  // namespace perdure::library
