#pragma once

#include <sstream>
#include <string>

#include <perdure/kernel.hpp>

#include "physics/library/integrators/capped.hpp"

namespace perdure::library {

// The fast inertial relaxation engine of Bitzek and others (2006), with the half step back and the constants
// of Guenole and others (2020). It steers the velocity towards the force, and stops when it runs uphill.
struct Fire {
  static constexpr auto name = "fire";
  static constexpr auto summary = "minimises the energy, until no force exceeds a tolerance (FIRE)";
  static constexpr bool relaxes = true;

  static constexpr int delay_steps = 20;  // downhill steps before it speeds up
  static constexpr double first_alpha = 0.25, alpha_decay = 0.99;
  static constexpr double growth = 1.1, shrinkage = 0.5, dt_factor_min = 0.02, dt_factor_max = 10;

  Real force_tolerance, max_displacement;
  bool must_converge;

  double dt_factor, alpha;  // the time step is dt_factor * dt
  int downhill_steps;
  Real back_step_time, velocity_share, force_share;  // for the next step
  Sum power, velocity2, force2, unsettled;

  void parameters(auto& p) {
    p("force_tolerance", force_tolerance, non_negative)
        .default_to(0)
        .about("for the largest force on a particle; 0 for none");
    p("must_converge", must_converge).default_to(1).about("whether it is an error to miss force_tolerance");
    p("max_displacement", max_displacement, positive)
        .default_to(0.1)
        .about("of a particle in one step; the default is 0.01 in md units");
  }

  void load(KernelSetup& setup) {
    if (!setup.find("max_displacement"))
      max_displacement *= static_cast<Real>(setup.context.units.angstrom());
  }

  HD void start(System& system) {
    system.scale_velocities(0.);
    dt_factor = 1;
    restart(0);
  }

  HD void before_forces(Particle& p, const Step& step) const {
    if (has_converged()) return;
    const Real time = static_cast<Real>(dt_factor) * step.dt;
    p.drift(-back_step_time);
    p.velocity = velocity_share * p.velocity + force_share * p.force();
    p.kick(time);
    // A step back is at most half a step, and the two together keep within the cap.
    cap_speed(p, back_step_time > 0 ? max_displacement / 2 : max_displacement, time);
    p.drift(time);
  }

  HD void measure(const Particle& p, Sums& sums) const {
    sums.add(power, dot(p.force(), p.velocity));
    sums.add(velocity2, dot(p.velocity, p.velocity));
    sums.add(force2, dot(p.force(), p.force()));
    sums.add(unsettled, norm(p.force().as<double>()) > force_tolerance ? 1.f : 0.f);
  }

  HD void end_step(System& system) {
    if (has_converged()) return start(system);
    if (power.total < 0) {
      restart(dt_factor * system.dt / 2);
      dt_factor = math::max(dt_factor * shrinkage, dt_factor_min);
      return;
    }
    if (++downhill_steps > delay_steps) {
      downhill_steps = delay_steps;
      dt_factor = math::min(dt_factor * growth, dt_factor_max);
      alpha *= alpha_decay;
    }
    back_step_time = 0;
    velocity_share = static_cast<Real>(1 - alpha);
    force_share =
        force2.total > 0 ? static_cast<Real>(alpha * math::sqrt(velocity2.total / force2.total)) : 0;
  }

  HD void restart(double time_back) {
    alpha = first_alpha;
    downhill_steps = 0;
    back_step_time = static_cast<Real>(time_back);
    velocity_share = force_share = 0;
  }
  HD bool has_converged() const { return unsettled.total == 0; }

  bool stage_is_done() const { return has_converged(); }
  std::string stage_failure() const {
    if (has_converged() || force_tolerance == 0 || !must_converge) return "";
    std::ostringstream text;
    text << "it has not converged: " << static_cast<std::int64_t>(unsettled.total)
         << " particles feel more than its force_tolerance of " << force_tolerance
         << ". Give the stage more steps, raise force_tolerance, or set must_converge = false";
    return text.str();
  }

  // These names are those in checkpoints.
  void state(auto& s) {
    s("pace", dt_factor);
    s("steering", alpha);
    s("downhill_steps", downhill_steps);
    s("retreat", back_step_time);
    s("velocity_share", velocity_share);
    s("force_share", force_share);
    s("power", power);
    s("velocity2", velocity2);
    s("force2", force2);
    s("unsettled", unsettled);
  }
  void observables(auto& o, const Thermo& thermo) const {
    o("converged", has_converged() ? 1 : 0);
    o("rms_force", math::sqrt(force2.total / thermo.particles));
  }
};

}  // namespace perdure::library
