#pragma once

#include "physics/forces/tabulated/program.hpp"
#include "physics/forces/tabulated/tabulated_pair.hpp"

// The kernels of the kind "formula". A pair formula is tabulated. Bonded terms and particles are few beside
// pairs, so their formulas are interpreted, and need no range.
namespace perdure::engine::formula {

// Whether any `energy` in the table, at any depth, mentions the parameter.
bool has_formula_with(const Setting& table, const std::string& parameter);

// Parses `energy`. The other numbers in the config are its parameters.
void load(Program& program, KernelSetup& setup, const std::vector<std::string>& variables);

struct KernelBase {
  static constexpr auto name = "formula";
  static constexpr auto if_not_finite =
      "The formula has no finite value or slope there. Check it, or try a smaller dt";

  void parameters(auto& p) {
    p.custom("energy").about("the formula; any other key is a parameter of it");
    p.custom("tables").about("nested lists of numbers, which the formula looks up by name");
    p.custom("allow_jumps").about("accepts a formula whose energy jumps; default: false");
    p.allow_others();
  }
};

struct PairKernel : KernelBase, TabulatedPair {
  static constexpr auto summary = "U = a formula in r, tabulated";
  static constexpr auto if_not_finite =
      "A pair is closer than the formula's table reaches. Try a smaller dt or r_min, or first remove "
      "overlaps in a stage with `force_limit`";

  void parameters(auto& p) {
    KernelBase::parameters(p);
    p.custom("r_min").about("the table must reach down to this distance; default: cutoff / 1024");
    p.custom("tolerance").about("the table's relative error; default: 1e-5");
  }
  void load(KernelSetup& setup);

  // The formula itself, which goes on beyond the table. Only for the host, and with a tail correction.
  EnergyAndForce exact(double r) const;

 private:
  const Instruction* exact_ = nullptr;  // the first holds the count of the others
};

struct InterpretedKernel : KernelBase {
  Program program;
};

struct BondKernel : InterpretedKernel {
  static constexpr auto summary = "U = a formula in r";

  void load(KernelSetup& setup) { formula::load(program, setup, {"r"}); }

  HD PairTerm operator()(Real r2) const {
    const double r = math::sqrt(double{r2});
    const Dual<1> u = program.run<1>(&r);
    return {static_cast<Real>(u.value), r == 0 ? 0 : static_cast<Real>(-u.slope[0] / r)};
  }
};

struct AngleKernel : InterpretedKernel {
  static constexpr auto summary = "U = a formula in theta, in radians";

  void load(KernelSetup& setup) { formula::load(program, setup, {"theta"}); }

  HD AngleTerm operator()(Real angle) const {
    // pi rounds up in float.
    const double theta = angle < -math::pi ? -math::pi : math::min(double{angle}, math::pi);
    const Dual<1> u = program.run<1>(&theta);
    return {static_cast<Real>(u.value), static_cast<Real>(-u.slope[0])};
  }
};

struct DihedralKernel : AngleKernel {
  static constexpr auto summary = "U = a formula in phi, in radians from -pi to pi";

  void load(KernelSetup& setup) { formula::load(program, setup, {"phi"}); }
};

struct ExternalKernel : InterpretedKernel {
  static constexpr auto summary = "U = a formula in x, y, z and t";
  bool allow_periodic, unwrapped;

  void parameters(auto& p) {
    KernelBase::parameters(p);
    p("allow_periodic", allow_periodic)
        .default_to(0)
        .about("accepts a formula that does not repeat along a periodic axis");
    p("unwrapped", unwrapped).default_to(0).about("x, y and z go on through periodic faces");
  }
  void load(KernelSetup& setup) {
    formula::load(program, setup, {"x", "y", "z", "t"});
    allow_periodic |= unwrapped;  // no particle meets a face
  }

  HD ExternalTerm operator()(const Body& body, const Step& step) const {
    const Vec3d at = unwrapped ? body.unwrapped_position() : body.precise_position();
    const double variables[] = {at.x, at.y, at.z, step.time};
    const Dual<3> u = program.run<3>(variables, &body.box());
    return {static_cast<Real>(u.value), -Vec3d{u.slope[0], u.slope[1], u.slope[2]}.as<Real>()};
  }
};

}  // namespace perdure::engine::formula
