#pragma once

#include <perdure/splittings.hpp>

#include "physics/library/integrators/barostat_axes.hpp"
#include "physics/library/integrators/bussi.hpp"

namespace perdure::library {

// Bernetti and Bussi's stochastic cell rescaling (2020), with Bussi's thermostat. Both act once in `interval`
// steps. A volume has the same weight as under npt.
struct CellRescaling : ConstantEnergy {
  static constexpr auto name = "cell_rescaling";
  static constexpr auto summary =
      "constant pressure and temperature, by stochastic rescaling of the box and the velocities";
  static constexpr bool removes_drift = true;
  static constexpr bool needs_pressure = true;
  static constexpr int couplings_min = 10;  // in one pressure_damping_time
  static constexpr int halvings_max = 20;
  static constexpr double drift_max = 0.01;  // of an edge in one coupling, far from equilibrium

  Bussi thermostat;
  BarostatAxes axes;
  double pressure_damping_time, compressibility;
  int interval;
  double strain_per_pressure;  // of one axis, in one coupling
  Vec3d last_excess;           // of the pressure over its target
  int halvings;                // of the compressibility

  void parameters(auto& p) {
    thermostat.parameters(p);
    axes.parameters(p);
    p("pressure_damping_time", pressure_damping_time, positive)
        .about("over which the volume relaxes by a factor of e; about 2000 steps");
    p("compressibility", compressibility, positive)
        .about("an estimate of the system's, per unit of pressure; it is lowered if the volume overshoots");
    p("interval", interval, between(1, 1e6)).default_to(100).about("steps from one coupling to the next");
  }

  void load(KernelSetup& setup) {
    thermostat.load(setup);
    const Setting given = setup.at("pressure_damping_time");
    const double last = given.kind() == Setting::Kind::table ? given.at("to").real() : pressure_damping_time;
    if (math::min(pressure_damping_time, last) < 0.999 * couplings_min * interval * setup.context.dt) {
      given.refuse("must span at least " + std::to_string(couplings_min) + " couplings, which are " +
                   std::to_string(interval) + " steps apart; lengthen it, or shorten `interval`");
    }
  }
  HD void before_enter(System& system) const { thermostat.before_enter(system); }
  HD void enter(Particle& p, const Step& step) const { thermostat.enter(p, step); }

  void prepare(Context context) {
    context.dt *= interval;
    thermostat.prepare(context);
    axes.prepare(context);
    strain_per_pressure = compressibility * context.dt / (context.dimensions * pressure_damping_time);
  }

  int coupling_interval() const { return interval; }
  HD bool scales_axis(int axis) const { return axes.moves(axis); }

  HD void end_step(System& system) { thermostat.end_step(system); }

  HD void begin_step(System& system) {
    const double ideal = system.units.pressure_factor * system.units.boltzmann * thermostat.temperature /
                         system.box().volume();
    // The pressure lacks the share of the centre of mass, if momentum is conserved.
    const double missing =
        ideal * (system.particles - (system.degrees_of_freedom + system.constraints) / system.dimensions);
    const Vec3d excess =
        axes.on_moving_axes(system.pressure() + BarostatAxes::on_all_axes(missing) - axes.target());
    adapt(excess, ideal);
    const Vec3d stretch = BarostatAxes::exp(strain(excess, ideal, system.noise().normal3(0).as<double>()));
    system.scale_box(stretch);
    system.scale_velocities(Vec3d{1 / stretch.x, 1 / stretch.y, 1 / stretch.z});
  }

  HD double share() const { return 1. / (1 << halvings); }
  HD double gain() const { return share() * strain_per_pressure; }

  // With too high a compressibility, each strain overshoots the target by more than the last. Thermal noise
  // hardly ever meets either bound, so a system in equilibrium keeps one value, and its ensemble.
  HD void adapt(Vec3d excess, double ideal) {
    const double agreement = gain() * dot(excess, last_excess);
    const double noise = 2 * ideal * axes.degrees_of_freedom();
    if (agreement < -1.5 * noise) halvings = halvings + (halvings < halvings_max ? 1 : 0);
    if (agreement > 25 * noise) halvings = math::max(halvings - 1, 0);
    last_excess = excess;
  }

  HD Vec3d strain(Vec3d excess, double ideal, Vec3d normal) const {
    Vec3d strain;
    for (int axis = 0; axis < 3; ++axis) {
      if (!axes.moves(axis)) continue;
      const double variance = 2 * ideal * gain() * (axes.is_coupled(axis) ? axes.coupled_share : 1);
      const double most = math::max(drift_max, 4 * math::sqrt(variance));
      const double drift = math::max(-most, math::min(gain() * excess[axis], most));
      // The drift counts towards the step's mean square. Otherwise a long interval would widen the
      // fluctuations.
      const double spread = math::sqrt(math::max(variance - drift * drift, 0.));
      strain[axis] = drift + spread * normal[axes.is_coupled(axis) ? first_coupled() : axis];
    }
    return strain;
  }
  HD int first_coupled() const { return axes.is_coupled(0) ? 0 : axes.is_coupled(1) ? 1 : 2; }

  void state(auto& s) {
    thermostat.state(s);
    s("last_excess", last_excess);
    s("halvings", halvings);
  }
  void observables(auto& o, const Thermo& /*thermo*/) const {
    o("coupling_compressibility", share() * compressibility);
  }
};

}  // namespace perdure::library
