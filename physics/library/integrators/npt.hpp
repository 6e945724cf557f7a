#pragma once

#include <perdure/kernel.hpp>

#include "physics/library/integrators/nose_hoover.hpp"

namespace perdure::library {

// Martyna, Tobias and Klein's barostat (1994), with a thermostat chain on the particles and one on the
// piston. A volume has the weight V^N exp(-(U + PV) / kT) dV, whether or not momentum is conserved.
struct ConstantPressure {
  static constexpr auto name = "npt";
  static constexpr auto summary = "constant pressure and temperature, isotropic or by axis (MTK)";
  static constexpr bool conserves_momentum = true;
  static constexpr bool removes_drift = true;
  static constexpr bool needs_pressure = true;

  NoseHoover thermostat;
  double pressure, pressure_damping_time;
  Vec3d extra_pressure;
  int axes_choice, coupling_choice;
  int moving, coupled;  // a bit for each axis

  Vec3d piston;  // its momentum along each axis, in thermal spreads, as in ThermostatChain
  ThermostatChain piston_chain;
  double work;        // that the particles have done on the piston and against the outer pressure
  Vec3 half_stretch;  // of the box in this step

  void parameters(auto& p) {
    thermostat.parameters(p);
    p("pressure", pressure);
    p("pressure_damping_time", pressure_damping_time, positive)
        .about("the barostat's time scale; about 1000 steps");
    p.choice("coupling", coupling_choice, {"isotropic", "xy", "none"})
        .default_to(0)
        .about("which axes keep their ratio");
    p.choice("axes", axes_choice, {"xyz", "x", "y", "xy", "z", "xz", "yz"})
        .default_to(0)
        .about("which axes move");
    p("extra_pressure", extra_pressure).default_to(0).about("added to the pressure along each axis");
  }

  void load(KernelSetup& setup) { thermostat.load(setup); }
  HD void before_enter(System& system) const { thermostat.before_enter(system); }
  HD void enter(Particle& p, const Step& step) const { thermostat.enter(p, step); }

  void prepare(const Context& context) {
    moving = (axes_choice == 0 ? 0b111 : axes_choice) & (context.dimensions == 3 ? 0b111 : 0b011);
    coupled = moving & (coupling_choice == 0 ? 0b111 : coupling_choice == 1 ? 0b011 : 0);
  }

  HD bool scales_axis(int axis) const { return (moving >> axis & 1) != 0; }

  // An earlier stage may have moved other axes.
  HD void start(System& /*system*/) { piston = on_moving_axes(piston); }

  HD void begin_step(System& system) {
    thermostats(system);
    push_piston(system);
    drag_particles(system);
    stretch_box(system);
  }
  // The box has its whole stretch already, and the drift belongs halfway through that.
  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.move(step.dt * product(half_stretch, p.velocity));
  }
  HD static void after_forces(Particle& p, const Step& step) { p.kick(step.dt / 2); }
  HD void end_step(System& system) {
    drag_particles(system);
    push_piston(system);
    thermostats(system);
  }

  void state(auto& s) {
    thermostat.state(s);
    s("piston", piston);
    s("piston_chain", piston_chain.momenta);
    s("work", work);
  }
  void observables(auto& o, const Thermo& thermo) const {
    o("conserved_energy", thermo.total_energy - thermostat.heat + work);
  }

  // Each of the next three takes half a step.
  HD void thermostats(System& system) {
    thermostat.half_step(system);
    const int piston_freedom = count(moving & ~coupled) + (coupled != 0 ? 1 : 0);
    piston *= piston_chain.advance(thermostat.chain_length, dot(piston, piston) / 2, piston_freedom,
                                   system.dt / 2 / pressure_damping_time);
  }

  HD void push_piston(const System& system) {
    const Vec3d excess = energy_of(system.pressure() - target(), system);
    const Vec3d force =
        on_moving_axes(excess + on_all_axes(2 * system.kinetic_energy() * mtk_factor(system)));
    const double thermal_energy = thermostat.thermal_energy(system);
    const Vec3d change = (system.dt / 2 * thermal_rate(system) / thermal_energy) * force;
    work += thermal_energy * dot(piston + change / 2., change);
    piston += change;
  }

  HD void drag_particles(System& system) const {
    const Vec3d strain = half_strain(system);
    system.scale_velocities(exp(-strain - on_all_axes(mtk_factor(system) * sum(strain))));
  }

  HD void stretch_box(System& system) {
    const Vec3d strain = half_strain(system);
    const Vec3d stretch = exp(strain);
    const Vec3d load = energy_of(target(), system);
    system.scale_box(product(stretch, stretch));
    work += dot(load + energy_of(target(), system), strain);
    half_stretch = stretch.as<Real>();
  }

  // The strain rate of one thermal spread: each axis has the mass (dof / d + 1) kT tau^2.
  HD double thermal_rate(const System& system) const {
    return 1 / (pressure_damping_time * math::sqrt(system.degrees_of_freedom / system.dimensions + 1));
  }
  HD Vec3d half_strain(const System& system) const { return (system.dt / 2 * thermal_rate(system)) * piston; }
  // MTK's 1 / dof; twice that if momentum is conserved, to stand in for the centre of mass.
  HD static double mtk_factor(const System& system) {
    return (system.particles + 1) / system.degrees_of_freedom - 1. / system.dimensions;
  }
  HD Vec3d target() const { return on_all_axes(pressure) + extra_pressure; }

  // Zero on the axes that stand still, and their mean on the coupled ones.
  HD Vec3d on_moving_axes(Vec3d v) const {
    const Vec3d shared = mask(coupled);
    const double mean = coupled != 0 ? dot(shared, v) / count(coupled) : 0;
    return product(mask(moving & ~coupled), v) + mean * shared;
  }

  HD static Vec3d energy_of(Vec3d pressures, const System& system) {
    return (system.box().volume() / system.units.pressure_factor) * pressures;
  }
  HD static Vec3d mask(int axes) {
    return {(axes & 1) != 0 ? 1. : 0., (axes & 2) != 0 ? 1. : 0., (axes & 4) != 0 ? 1. : 0.};
  }
  HD static int count(int axes) { return (axes & 1) + (axes >> 1 & 1) + (axes >> 2); }
  HD static Vec3d on_all_axes(double value) { return {value, value, value}; }
  HD static double sum(Vec3d v) { return v.x + v.y + v.z; }
  HD static Vec3d exp(Vec3d v) { return {math::exp(v.x), math::exp(v.y), math::exp(v.z)}; }
};

}  // namespace perdure::library
