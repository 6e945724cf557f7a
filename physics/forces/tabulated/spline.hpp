#pragma once

#include <optional>
#include <vector>

#include "runtime/exact/basic_math.hpp"

namespace perdure::engine {

struct EnergyAndForce {
  double energy, force;  // force = -dU/dx
};

// Cubics in x - start, lowest power first.
struct SplinePiece {
  double start, energy[4], force[4];
};

// NaN outside its range.
struct Spline {
  const SplinePiece* pieces = nullptr;  // the last one only marks the end
  int count = 0;

  HD double low() const { return pieces[0].start; }
  HD double high() const { return pieces[count - 1].start; }

  HD bool covers(double x) const {
    const double slack = 1e-6 * high();  // x may have been rounded to float
    return x >= low() - slack && x <= high() + slack;
  }

  HD EnergyAndForce operator()(double x) const {
    if (!covers(x)) return {NAN, NAN};
    int below = 0;
    for (int above = count - 1; above - below > 1;) {
      const int middle = (below + above) / 2;
      (x < pieces[middle].start ? above : below) = middle;
    }
    const SplinePiece& piece = pieces[below];
    return {cubic(piece.energy, x - piece.start), cubic(piece.force, x - piece.start)};
  }

 private:
  HD static double cubic(const double* c, double t) { return ((c[3] * t + c[2]) * t + c[1]) * t + c[0]; }
};

struct EndSlopes {
  double low, high;
};

// At least two rows, with x rising.
struct PotentialRows {
  std::vector<double> x, energy;
  std::vector<double> force;  // empty: the slope of the energy's spline
  std::optional<EndSlopes> force_slopes;
};

// Drops first rows whose energy is out of reach and more than halves from row to row. A spline through them
// would ring, with false wells far outside the core.
PotentialRows without_unresolved_core(PotentialRows rows);

// Energy and force are each a cubic spline through their column, with LAMMPS's end conditions.
std::vector<SplinePiece> fit_spline(const PotentialRows& rows);

}  // namespace perdure::engine
