#pragma once

#include <perdure/crossterms.hpp>

namespace perdure::library {

// CHARMM's correction map: a periodic bicubic spline through energies on a grid of two dihedral angles.
struct Cmap {
  static constexpr auto name = "cmap";
  static constexpr auto summary = "U = a periodic bicubic spline in two dihedral angles";

  // Within a cell of the grid, U is the sum of factors[i][j] u^i v^j, with u and v from 0 to 1.
  struct alignas(16) Patch {
    Real factors[4][4];
  };

  const Patch* patches;
  int size;
  Real cells_per_radian;

  void parameters(auto& p) {
    p.custom("energies")
        .about("n * n values; number i + n j is at phi = 360 i / n and psi = 360 j / n degrees");
  }

  void load(KernelSetup& setup);

  struct Place {
    int cell;
    Real within;
  };
  HD Place place_of(Real angle) const {
    const Real cells = math::abs(angle) < 4 ? angle * cells_per_radian : 0;  // a NaN must not become an index
    const Real below = math::floor(cells);
    return {static_cast<int>(below) + (below < 0 ? size : 0), cells - below};
  }

  HD static Real cubic(const Real (&c)[4], Real x) {
    return math::fma(math::fma(math::fma(c[3], x, c[2]), x, c[1]), x, c[0]);
  }
  HD static Real slope(const Real (&c)[4], Real x) {
    return math::fma(math::fma(3 * c[3], x, 2 * c[2]), x, c[1]);
  }

  HD crossterms::CrossTerm operator()(Real phi, Real psi) const {
    const Place u = place_of(phi), v = place_of(psi);
    const auto& f = patches[u.cell + size * v.cell].factors;
    const Real values[]{cubic(f[0], v.within), cubic(f[1], v.within), cubic(f[2], v.within),
                        cubic(f[3], v.within)};
    const Real slopes[]{slope(f[0], v.within), slope(f[1], v.within), slope(f[2], v.within),
                        slope(f[3], v.within)};
    return {.energy = cubic(values, u.within),
            .torque_phi = -cells_per_radian * slope(values, u.within),
            .torque_psi = -cells_per_radian * cubic(slopes, u.within)};
  }
};

}  // namespace perdure::library
