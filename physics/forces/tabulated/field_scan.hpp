#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/forces/tabulated/program.hpp"
#include "physics/system/box.hpp"

namespace perdure::engine::formula {

// Scans an external formula at one time along lines across the box, for jumps and for faces that do not
// match. Positions are in fractions of the box's edges.
class FieldScan {
 public:
  // The lines pass through the middle of the box, the lowest energy, and some of these particles.
  FieldScan(const Program& program, const Box& box, double time, std::span<const Vec3d> particles);

  // Says where the energy jumps, and how far.
  std::optional<std::string> jump() const;

  // What decides whether particles can get to a face, or feel each other through it.
  struct Conditions {
    double thermal_energy = 0;
    bool is_thermalised = false;  // or else particles keep the energy that they start with
    double cutoff = 0;
  };
  // Says what goes wrong at the faces across a periodic axis, if the formula does not repeat there.
  std::optional<std::string> fault_at_faces(int axis, const Conditions& conditions) const;

 private:
  // The energy on the line through `place`, and its slope per fraction of the edge.
  Dual<1> along(Vec3d place, int axis, double share) const;

  Program program_;
  Box box_;
  double time_;
  std::vector<Vec3d> line_origins_;
  double lowest_ = INFINITY, highest_at_particle_ = -INFINITY;
};

}  // namespace perdure::engine::formula
