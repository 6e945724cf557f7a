#pragma once

#include <functional>
#include <string>
#include <vector>

#include "physics/checks/checks.hpp"

namespace perdure::engine::checks {

// An energy, and what should be minus its derivative along some line.
struct Reading {
  double energy, force;
};

struct Line {
  std::function<Reading(double offset)> at;
  double length;      // over which the energy may change much; offsets stay within 1/32 of it
  double negligible;  // a smaller error in the force is no error
};

// A line's force and -dU/dx, both averaged over a short stretch.
struct Slope {
  enum class Verdict {
    agrees,
    differs,
    unclear  // rounding, a kink, a jump or a value that is not finite hides the derivative
  };
  Verdict verdict;
  double force, expected;
  bool is_flat;  // the energy does not change at all

  double distance = 0;  // between the two particles; 0 if there are not two
  std::string place;    // "r = 1.2"
};

Slope slope_of(const Line& line);

// What many slopes of one kernel say together. `what` is "force" or "torque".
Result judge_slopes(const std::vector<Slope>& slopes, const std::string& what);

}  // namespace perdure::engine::checks
