#pragma once

#include "physics/api/body.hpp"
#include "physics/particles/status.hpp"

// What an integrator's global hooks are given.
namespace perdure {

namespace engine {

// What an integrator with global hooks knows of its particles. It is saved.
struct Measured {
  Vec3d twice_kinetic;  // sum of m v^2, by axis; all in x unless the integrator needs the pressure
  Vec3d virial;
  double potential_energy = 0;
};

// Gives the box new edges. One thread calls it.
HD void scale_box(Geometry& geometry, Vec3d factors, const FaultReporter& report) {
  Geometry scaled = geometry;
  scaled.box.scale(factors);
  if (!scaled.is_valid()) return report(0, FaultReason::box_too_small);
  scaled.update();
  geometry = scaled;
  if (geometry.max_displacement2 < 0) report.stale();
}

}  // namespace engine

// The whole of an integrator's group, as its `start`, `begin_step` and `end_step` see it.
class System {
 public:
  struct Facts {
    std::int64_t step;
    double time, dt;
    double particles, constraints, degrees_of_freedom;
    Units units;
    bool has_pressure;
    std::uint64_t noise_key;
  };

  HD System(const Facts& facts, engine::Measured& measured, engine::Geometry& geometry,
            const engine::FaultReporter& report)
      : step(facts.step),
        time(facts.time),
        dt(facts.dt),
        particles(facts.particles),
        constraints(facts.constraints),
        degrees_of_freedom(facts.degrees_of_freedom),
        dimensions(geometry.box.dimensions),
        units(facts.units),
        facts_(facts),
        measured_(measured),
        geometry_(geometry),
        report_(report) {}

  const std::int64_t step;
  const double time, dt;
  const double particles, constraints, degrees_of_freedom;
  const int dimensions;
  const Units units;

  // As of the latest forces and the kick after them, and of any scale_velocities since.
  HD double kinetic_energy() const {
    return (measured_.twice_kinetic.x + measured_.twice_kinetic.y + measured_.twice_kinetic.z) / 2;
  }
  HD double temperature() const { return 2 * kinetic_energy() / (degrees_of_freedom * units.boltzmann); }

  // These three are NaN unless the integrator declares `needs_pressure`.
  HD double potential_energy() const { return facts_.has_pressure ? measured_.potential_energy : NAN; }
  // The sum of r f along each axis, in energy.
  HD Vec3d virial() const { return facts_.has_pressure ? measured_.virial : Vec3d{NAN, NAN, NAN}; }
  // Along each axis, in the config's unit of pressure.
  HD Vec3d pressure() const {
    return (units.pressure_factor / box().volume()) * (measured_.twice_kinetic + virial());
  }

  HD const Box& box() const { return geometry_.box; }
  HD Noise noise() const { return {facts_.noise_key, step, 0}; }

  // Takes effect on the particles before anything else reads them.
  HD void scale_velocities(double factor) { scale_velocities(Vec3d{factor, factor, factor}); }
  // Unequal factors need `needs_pressure`, for kinetic_energy() to follow them.
  HD void scale_velocities(Vec3d factors) {
    velocity_factors_ = product(velocity_factors_, factors);
    measured_.twice_kinetic = product(measured_.twice_kinetic, product(factors, factors));
  }
  // The particles move with it.
  HD void scale_box(Vec3d factors) { engine::scale_box(geometry_, factors, report_); }

  HD Vec3d velocity_factors() const { return velocity_factors_; }

 private:
  const Facts& facts_;
  engine::Measured& measured_;
  engine::Geometry& geometry_;
  const engine::FaultReporter& report_;
  Vec3d velocity_factors_{1, 1, 1};
};

}  // namespace perdure
