#pragma once

#include <functional>

#include "physics/loops/integrator_job.hpp"
#include "physics/loops/pair_switch.hpp"

// What the host works out from a pair potential's curve.
namespace perdure::engine {

// The energy and the repulsion at a distance.
using RadialPotential = std::function<AngleTerm(double r)>;

// What the cutoff and the switch leave out in a uniform fluid, for one pair of particles. A switch begins at
// `switch_from`.
Tail tail_of(const RadialPotential& potential, double cutoff, int dimensions, const PairSwitch& switching,
             double switch_from);

bool has_finite_tail(const RadialPotential& potential, double cutoff, int dimensions);

// The strongest force just beyond the usual distance between neighbours, or the strongest attraction.
double typical_force_of(const RadialPotential& potential, double cutoff, double spacing);

}  // namespace perdure::engine
