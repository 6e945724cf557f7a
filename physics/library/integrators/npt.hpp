#pragma once

#include <perdure/splittings.hpp>

#include "physics/library/integrators/barostat_axes.hpp"
#include "physics/library/integrators/nose_hoover.hpp"

namespace perdure::library {

// Martyna, Tobias and Klein's barostat (1994), with a thermostat chain on the particles and one on the
// piston. A volume has the weight V^N exp(-(U + PV) / kT) dV, whether or not momentum is conserved.
struct ConstantPressure : splittings::VelocityVerlet {
  static constexpr auto name = "npt";
  static constexpr auto summary = "constant pressure and temperature, isotropic or by axis (MTK)";
  static constexpr bool conserves_momentum = true;
  static constexpr bool removes_drift = true;
  static constexpr bool needs_pressure = true;

  NoseHoover thermostat;
  BarostatAxes axes;
  double pressure_damping_time;
  double half_step_in_damping_times, volume_to_energy;

  Vec3d piston;  // its momentum along each axis, in thermal spreads, as in ThermostatChain
  ThermostatChain piston_chain;
  double work;        // that the particles have done on the piston and against the outer pressure
  Vec3 half_stretch;  // of the box in this step

  void parameters(auto& p) {
    thermostat.parameters(p);
    axes.parameters(p);
    p("pressure_damping_time", pressure_damping_time, positive)
        .about("the barostat's time scale; about 1000 steps");
  }

  void load(KernelSetup& setup) { thermostat.load(setup); }
  HD void before_enter(System& system) const { thermostat.before_enter(system); }
  HD void enter(Particle& p, const Step& step) const { thermostat.enter(p, step); }

  void prepare(const Context& context) {
    thermostat.prepare(context);
    axes.prepare(context);
    half_step_in_damping_times = context.dt / 2 / pressure_damping_time;
    volume_to_energy = 1 / context.units.pressure_factor;
  }

  HD bool scales_axis(int axis) const { return axes.moves(axis); }

  // An earlier stage may have moved other axes.
  HD void start(System& /*system*/) { piston = axes.on_moving_axes(piston); }

  // Its divisions are made once a hook, since one GPU thread runs that while the whole step waits.
  struct Rates {
    double half_strain;  // of one thermal spread: each axis has the mass (dof / d + 1) kT tau^2
    double
        mtk_factor;  // MTK's 1 / dof; twice that if momentum is conserved, to stand in for the centre of mass
  };
  HD Rates rates(const System& system) const {
    const double per_dimension = system.dimensions == 3 ? 1. / 3 : 0.5;
    return {half_step_in_damping_times / math::sqrt(system.degrees_of_freedom * per_dimension + 1),
            (system.particles - system.constraints * per_dimension + 1) / system.degrees_of_freedom -
                per_dimension};
  }

  HD void begin_step(System& system) {
    const Rates now = rates(system);
    thermostats(system);
    push_piston(system, now);
    drag_particles(system, now);
    stretch_box(system, now);
  }
  // The box has its whole stretch already, and the drift belongs halfway through that.
  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.move(step.dt * product(half_stretch, p.velocity));
  }
  HD void end_step(System& system) {
    const Rates now = rates(system);
    drag_particles(system, now);
    push_piston(system, now);
    thermostats(system);
  }

  void state(auto& s) {
    thermostat.state(s);
    s("piston", piston);
    s("piston_chain", piston_chain.momenta);
    s("work", work);
  }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy + thermo.last_kick_energy - thermostat.heat + work);
  }

  // Each of the next three takes half a step.
  HD void thermostats(System& system) {
    thermostat.half_step(system);
    piston *= piston_chain.advance(thermostat.chain_length, dot(piston, piston) / 2,
                                   axes.degrees_of_freedom(), half_step_in_damping_times);
  }

  HD void push_piston(const System& system, const Rates& now) {
    const Vec3d excess = energy_of(system.pressure() - axes.target(), system);
    const Vec3d force =
        axes.on_moving_axes(excess + BarostatAxes::on_all_axes(2 * system.kinetic_energy() * now.mtk_factor));
    const double thermal_energy = thermostat.thermal_energy(system);
    const Vec3d change = (now.half_strain / thermal_energy) * force;
    work += thermal_energy * dot(piston + change / 2., change);
    piston += change;
  }

  HD void drag_particles(System& system, const Rates& now) const {
    const Vec3d strain = now.half_strain * piston;
    system.scale_velocities(BarostatAxes::exp(
        -strain - BarostatAxes::on_all_axes(now.mtk_factor * (strain.x + strain.y + strain.z))));
  }

  HD void stretch_box(System& system, const Rates& now) {
    const Vec3d strain = now.half_strain * piston;
    const Vec3d stretch = BarostatAxes::exp(strain);
    const Vec3d load = energy_of(axes.target(), system);
    system.scale_box(product(stretch, stretch));
    work += dot(load + energy_of(axes.target(), system), strain);
    half_stretch = stretch.as<Real>();
  }

  HD Vec3d energy_of(Vec3d pressures, const System& system) const {
    return (system.box().volume() * volume_to_energy) * pressures;
  }
};

}  // namespace perdure::library
