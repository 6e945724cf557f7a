#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// For moving walls and pulled particles. It logs the force on its group.
struct Driven {
  static constexpr auto name = "driven";
  static constexpr auto summary = "moves its group at a given velocity, whatever the forces";
  static constexpr bool prescribes_motion = true;

  Vec3 velocity;
  Sum force_x, force_y, force_z;

  void parameters(auto& p) { p("velocity", velocity); }

  HD void enter(Particle& p, const Step& /*step*/) const { p.velocity = velocity; }
  HD void before_forces(Particle& p, const Step& step) const {
    p.velocity = velocity;
    p.drift(step.dt);
  }

  void state(auto& s) {
    s("force_x", force_x);
    s("force_y", force_y);
    s("force_z", force_z);
  }
  HD void measure(const Particle& p, Sums& sums) const {
    sums.add(force_x, p.force().x);
    sums.add(force_y, p.force().y);
    sums.add(force_z, p.force().z);
  }
  void observables(auto& o, const Thermo& /*thermo*/) const {
    o("force_x", force_x.total);
    o("force_y", force_y.total);
    o("force_z", force_z.total);
  }
};

}  // namespace perdure::library
