#include <perdure/kernel.hpp>

using namespace perdure;

struct Thermostat {
  static constexpr auto name = "my_thermostat";
  static constexpr auto summary = "constant temperature, by one Nose-Hoover friction";
  static constexpr bool conserves_momentum = true;
  double temperature, tau;
  double friction = 0, integral = 0;  // of the friction over time

  void parameters(auto& p) {
    p("temperature", temperature, positive);
    p("tau", tau, positive).about("response time");
  }
  void state(auto& s) {
    s("friction", friction);
    s("integral", integral);
  }

  HD void half_step(System& system) {
    const double h = system.dt / 2;
    friction += h / 2 * (system.temperature() / temperature - 1) / (tau * tau);
    system.scale_velocities(math::exp(-friction * h));
    integral += friction * h;
    friction += h / 2 * (system.temperature() / temperature - 1) / (tau * tau);
  }

  HD void begin_step(System& system) { half_step(system); }
  HD void before_forces(Particle& p, const Step& step) const {
    p.kick(step.dt / 2);
    p.drift(step.dt);
  }
  HD void after_forces(Particle& p, const Step& step) const { p.kick(step.dt / 2); }
  HD void end_step(System& system) { half_step(system); }

  void observables(auto& o, const Thermo& thermo) const {
    const double scale = thermo.degrees_of_freedom * thermo.units.boltzmann * temperature;
    o("friction", friction);
    o("conserved_energy", thermo.total_energy + scale * (tau * tau * friction * friction / 2 + integral));
  }
};

PERDURE_INTEGRATOR(Thermostat)
