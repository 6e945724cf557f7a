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

  Bussi thermostat;
  BarostatAxes axes;
  double pressure_damping_time, compressibility;
  int interval;
  double strain_per_pressure;  // of one axis, in one coupling

  void parameters(auto& p) {
    thermostat.parameters(p);
    axes.parameters(p);
    p("pressure_damping_time", pressure_damping_time, positive)
        .about("over which the volume relaxes by a factor of e; about 2000 steps");
    p("compressibility", compressibility, positive)
        .about(
            "an estimate of the system's, per unit of pressure; it only sets how quickly the volume relaxes");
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

  HD void end_step(System& system) {
    thermostat.end_step(system);
    const Vec3d stretch = BarostatAxes::exp(strain(system));
    system.scale_box(stretch);
    system.scale_velocities(Vec3d{1 / stretch.x, 1 / stretch.y, 1 / stretch.z});
  }

  HD Vec3d strain(const System& system) const {
    const double ideal = system.units.pressure_factor * system.units.boltzmann * thermostat.temperature /
                         system.box().volume();
    // The pressure lacks the share of the centre of mass, if momentum is conserved.
    const double missing = ideal * (system.particles - system.degrees_of_freedom / system.dimensions);
    const Vec3d drift =
        strain_per_pressure *
        axes.on_moving_axes(system.pressure() + BarostatAxes::on_all_axes(missing) - axes.target());
    // The thermostat's draws count up from 0.
    const Vec3d normal = system.noise().normal3(~0U).as<double>();
    Vec3d strain;
    for (int axis = 0; axis < 3; ++axis) {
      if (!axes.moves(axis)) continue;
      const double variance =
          2 * ideal * strain_per_pressure * (axes.is_coupled(axis) ? axes.coupled_share : 1);
      // The drift counts towards the step's mean square. Otherwise a long interval would widen the
      // fluctuations.
      const double spread = math::sqrt(math::max(variance - drift[axis] * drift[axis], 0.));
      strain[axis] = drift[axis] + spread * normal[axes.is_coupled(axis) ? first_coupled() : axis];
    }
    return strain;
  }
  HD int first_coupled() const { return axes.is_coupled(0) ? 0 : axes.is_coupled(1) ? 1 : 2; }

  void state(auto& s) { thermostat.state(s); }
};

}  // namespace perdure::library
