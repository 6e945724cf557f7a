#pragma once

#include "physics/forces/tabulated/tabulated_pair.hpp"

// The kernels of the kind "table". A pair table is tabulated again as a RadialTable, for speed. Bonds and
// angles read their splines directly.
namespace perdure::engine::tables {

struct KernelBase {
  static constexpr auto name = "table";

  void parameters(auto& p) {
    p.custom("file").about("a LAMMPS table, or columns: distance or degrees, energy, optionally force");
    p.custom("keyword").about("the section of a LAMMPS table that has several");
    p.custom("ignore_units")
        .about("take the numbers as they are, whatever units the file states; default: false");
  }
};

struct PairKernel : KernelBase, TabulatedPair {
  static constexpr auto summary = "U(r) from a file";
  static constexpr auto if_not_finite =
      "A pair is closer than its table reaches. Try a smaller dt, extend the table, or first remove overlaps "
      "in a stage with `force_limit`";

  void parameters(auto& p) {
    KernelBase::parameters(p);
    p.custom("r_min").about("the table must reach down to this distance; default: the first row");
    p.custom("tolerance").about("the relative error against the file's splines; default: 1e-5");
  }
  void load(KernelSetup& setup);
};

struct BondKernel : KernelBase {
  static constexpr auto summary = "U(r) from a file";
  static constexpr auto if_not_finite =
      "A bond's length lies outside its table. Try a smaller dt, extend the table, or first relax the bonds "
      "in a stage with `force_limit`";
  Spline spline;

  void load(KernelSetup& setup);

  HD PairTerm operator()(Real r2) const {
    const double r = math::sqrt(double{r2});
    // The force points back into the table's range, so that a force_limit can clamp it.
    if (!spline.covers(r)) return {INFINITY, r < spline.low() ? INFINITY : -INFINITY};
    const auto [energy, force] = spline(r);
    return {static_cast<Real>(energy), static_cast<Real>(r == 0 ? 0 * force : force / r)};
  }
};

struct AngleKernel : KernelBase {
  static constexpr auto summary = "U(theta) from a file, in degrees";
  static constexpr auto if_not_finite =
      "An angle lies outside its table. Extend the table from 0 to 180 degrees";
  Spline spline;

  void load(KernelSetup& setup);

  HD AngleTerm operator()(Real theta) const {
    constexpr double degrees = 180 / math::pi;
    const auto [energy, force] = spline(theta * degrees);
    return {static_cast<Real>(energy), static_cast<Real>(force * degrees)};
  }
};

}  // namespace perdure::engine::tables
