#pragma once

#include "physics/formula/kernels.hpp"

namespace perdure::tables {

struct Named {
  static constexpr auto name = "table";

  void parameters(auto& p) {
    p.custom("file").about("a LAMMPS table, or columns: distance or degrees, energy, optionally force");
    p.custom("keyword").about("the section of a LAMMPS table that has several");
  }
};

struct PairKernel : Named, TabulatedPair {
  static constexpr auto summary = "U(r) from a file";

  void parameters(auto& p) {
    Named::parameters(p);
    p.custom("r_min").about("the table must reach down to this distance; default: the first row");
    p.custom("tolerance").about("the relative error against the file's splines; default: 1e-5");
  }
  void load(KernelSetup& setup);
};

struct BondKernel : Named {
  static constexpr auto summary = "U(r) from a file";
  Spline spline;

  void load(KernelSetup& setup);

  HD PairTerm operator()(Real r2) const {
    const double r = math::sqrt(double{r2});
    const auto [energy, force] = spline(r);
    return {static_cast<Real>(energy), static_cast<Real>(r == 0 ? 0 * force : force / r)};
  }
};

struct AngleKernel : Named {
  static constexpr auto summary = "U(theta) from a file, in degrees";
  Spline spline;

  void load(KernelSetup& setup);

  HD AngleTerm operator()(Real theta) const {
    constexpr double degrees = 180 / math::pi;
    const auto [energy, force] = spline(theta * degrees);
    return {static_cast<Real>(energy), static_cast<Real>(force * degrees)};
  }
};

}  // namespace perdure::tables
