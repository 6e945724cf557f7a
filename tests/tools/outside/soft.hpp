#pragma once

#include <perdure/kernel.hpp>

#include "soft_name.hpp"

// U = a (1 - r^2 / 4)^2
struct Soft {
  static constexpr auto name = soft_name;
  perdure::Real a;

  void parameters(auto& p) { p("a", a); }

  HD perdure::PairTerm operator()(perdure::Real r2) const {
    const perdure::Real gap = 1 - r2 / 4;
    return {.energy = a * gap * gap, .force_over_r = a * gap};
  }
};

PERDURE_PAIR(Soft)
