#pragma once

#include <functional>

#include "physics/loops/integrator_job.hpp"
#include "physics/loops/pair_switch.hpp"

// What a pair potential's cutoff and switch leave out, in a uniform fluid.
namespace perdure::engine {

// The energy and the repulsion at a distance.
using RadialPotential = std::function<AngleTerm(double r)>;

// For one pair of particles. A switch begins at `switch_from`.
Tail tail_of(const RadialPotential& potential, double cutoff, int dimensions, const PairSwitch& switching,
             double switch_from);

bool has_finite_tail(const RadialPotential& potential, double cutoff, int dimensions);

}  // namespace perdure::engine
