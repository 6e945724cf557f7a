#pragma once

#include "physics/library/pairs/lj.hpp"

namespace perdure::library {

inline constexpr double sixth_root_of_two = 1.122462048309373;

// Weeks, Chandler and Andersen's repulsive core.
struct Wca : LennardJones {
  static constexpr auto name = "wca";
  static constexpr auto summary =
      "U = 4 epsilon ((sigma/r)^12 - (sigma/r)^6) + epsilon, for r < 2^(1/6) sigma";
  static constexpr Shift default_shift = Shift::energy;

  double default_cutoff() const { return sixth_root_of_two * sigma; }

  // It ends at the minimum even where the cutoff is longer, as it is while sigma ramps.
  HD PairTerm operator()(Real r2) const {
    const PairTerm term = LennardJones::operator()(r2);
    const bool is_beyond = term.force_over_r <= 0;
    return {is_beyond ? 0 : term.energy + epsilon, is_beyond ? 0 : term.force_over_r};
  }
};

}  // namespace perdure::library
