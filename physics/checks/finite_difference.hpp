#pragma once

// Compares a force with the finite difference of its energy, and guesses the mistake where they differ.

#include <functional>
#include <string>
#include <vector>

#include "physics/checks/checks.hpp"

namespace perdure::engine::checks {

// An energy, and what should be minus its derivative along some line.
struct LineSample {
  double energy, force;
};

// A path through the configurations, along which the force and the energy are compared.
struct Line {
  std::function<LineSample(double offset)> at;
  double length;      // over which the energy may change much; offsets stay within 1/32 of it
  double negligible;  // a smaller error in the force is no error
};

// A line's force and -dU/dx, both averaged over a short stretch.
struct Slope {
  enum class Agreement {
    agrees,
    differs,
    unclear  // rounding, a kink, a jump or a value that is not finite hides the derivative
  };
  Agreement agreement;
  double force, expected;
  bool is_flat;  // the energy does not change at all

  double distance = 0;  // between the two particles; 0 if there are not two
  std::string place;    // "r = 1.2"
};

Slope slope_of(const Line& line);

// The result that many slopes of one kernel give together. `what` is "force" or "torque".
Result summarise_slopes(const std::vector<Slope>& slopes, const std::string& what);

}  // namespace perdure::engine::checks
