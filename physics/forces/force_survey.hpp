#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "physics/forces/acted_on.hpp"
#include "physics/forces/force.hpp"
#include "physics/forces/probe.hpp"

namespace perdure::engine {

// What a force depends on and acts on in one stage, found by calling its kernel on the host at some places.
// For use while planning, in a stage where the force is active.
class ForceSurvey {
 public:
  ForceSurvey(Force& force, const Model& model, const SystemView& system, int stage);

  bool reads_charges();
  bool reads_diameters();
  bool reads_masses();
  bool reads_velocities();
  bool draws_noise();
  // For each type, whether it feels a torque.
  std::vector<bool> turned_types();
  // By a ramp, by noise, or because it reads the time.
  bool changes_between(double first_time, double last_time);
  // A bit for each axis along which an external force pushes.
  int pushed_axes();
  // Of a built-in external force that is the same everywhere; nothing for any other.
  struct Pull {
    Vec3d net[2];      // on all the particles together, at the stage's two ends
    Vec3d magnitudes;  // the sum of the sizes of all that went into those
  };
  std::optional<Pull> uniform_pull();

 private:
  using Call = std::function<PairForce()>;

  // Whether `test` holds anywhere. It is given a call of the kernel there, with the probe as it then is.
  bool anywhere(const std::function<bool(const Call&)>& test);
  bool depends_on(const std::function<void(Probe&)>& change);
  bool varies_by_itself(double first_time, double last_time);  // with its parameters held
  void place(std::size_t entry, std::uint32_t point);
  PairForce ask_site(std::size_t entry) const;

  Force& force_;
  const SystemView& system_;
  double mv2_to_energy_;
  std::size_t types_;
  FieldEntries entries_;  // of an external force
  Probe probe_;
  Real charge_, diameter_, mass_;
  Real site_cutoff_;
  Vec3 separation_, third_separation_;  // the latter is for a site, whose terms may need an angle
};

// Whether `test` holds in any stage where the force is active.
bool holds_in_a_stage(Force& force, const Model& model, const SystemView& system,
                      const std::function<bool(ForceSurvey&)>& test);

}  // namespace perdure::engine
