#include <perdure/kernel.hpp>

using namespace perdure;

struct Substrate {
  static constexpr auto name = "substrate";
  static constexpr auto summary = "U = amplitude cos(2 pi periods x / Lx), and a steady push along x";
  Real amplitude, drive;
  int periods;

  void parameters(auto& p) {
    p("amplitude", amplitude);
    p("periods", periods, positive).about("valleys across the box");
    p("drive", drive).default_to(0).about("force on each particle");
  }

  HD ExternalTerm operator()(const Body& body, const Step&) const {
    const auto k = static_cast<Real>(2 * math::pi * periods / body.box().lengths.x);
    const Real phase = k * body.position().x;
    return {.energy = amplitude * math::cos(phase),
            .force = {drive + amplitude * k * math::sin(phase), 0, 0}};
  }
};

struct Overdamped {
  static constexpr auto name = "overdamped";
  static constexpr auto summary = "dx = mobility F dt + noise";
  Real mobility, temperature;
  Sum pull;

  void parameters(auto& p) {
    p("mobility", mobility, positive).default_to(1).about("velocity per force");
    p("temperature", temperature, non_negative);
  }
  void state(auto& s) { s("pull", pull); }

  HD void before_forces(Particle& p, const Step& step) const {
    const Real spread = math::sqrt(2 * mobility * step.boltzmann * temperature * step.dt);
    p.move(mobility * step.dt * p.force() + spread * p.normal3(0));
  }

  HD void measure(const Particle& p, Sums& sums) const { sums.add(pull, p.force().x); }
  void observables(auto& o, const Thermo& thermo) const {
    o("drift_velocity", mobility * pull.total / thermo.particles);
  }
};

PERDURE_EXTERNAL(Substrate)
PERDURE_INTEGRATOR(Overdamped)
