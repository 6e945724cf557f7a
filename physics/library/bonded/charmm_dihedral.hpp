#pragma once

#include "physics/library/bonded/periodic_dihedral.hpp"

namespace perdure::library {

// A whole cosine series in the dihedral angle.
struct CharmmDihedral {
  static constexpr auto name = "charmm_dihedral";
  static constexpr auto summary = "U = the sum of k (1 + cos(n phi - phi0)) over lists of k, n and phi0";

  const PeriodicDihedral* series;
  int count;

  void parameters(auto& p) {
    p.custom("k").about("a list: half the height of each barrier");
    p.custom("n").about("a list of multiplicities, from 0 to 100");
    p.custom("phi0").about("a list of phases, in degrees; default: all 0");
  }

  void load(KernelSetup& setup) {
    const Setting heights = setup.at("k");
    std::vector<PeriodicDihedral> terms(heights.kind() == Setting::Kind::list ? heights.list().size() : 1);
    if (terms.empty() || terms.size() > 100) heights.refuse("must have from 1 to 100 numbers");
    const auto phases = setup.find("phi0");
    for (std::size_t index = 0; index < terms.size(); ++index) {
      // One number serves every term.
      const auto item = [&](const Setting& given) {
        if (given.kind() == Setting::Kind::table)
          given.refuse("cannot be ramped; those of \"periodic_dihedral\" can");
        if (given.kind() != Setting::Kind::list) return given;
        if (given.list().size() != terms.size())
          given.refuse("must have as many numbers as k, which has " + std::to_string(terms.size()));
        return given.list()[index];
      };
      PeriodicDihedral& term = terms[index];
      term.k = static_cast<Real>(item(heights).real());
      if (!math::is_finite(term.k)) item(heights).refuse("is beyond single precision; choose other units");
      term.n = static_cast<int>(item(setup.at("n")).integer_in(0, 100));
      term.phi0 = phases ? item(*phases).real() : 0;
      if (phases && math::abs(term.phi0) > 360) item(*phases).refuse("must be from -360 to 360");
      term.prepare();
    }
    count = static_cast<int>(terms.size());
    setup.constant(series, std::move(terms));
  }

  HD AngleTerm operator()(Real phi) const {
    AngleTerm sum;
    for (int index = 0; index < count; ++index) {
      const AngleTerm term = series[index](phi);
      sum.energy += term.energy;
      sum.torque += term.torque;
    }
    return sum;
  }
};

}  // namespace perdure::library
