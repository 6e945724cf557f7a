#pragma once

#include "physics/library/pairs/lj.hpp"

namespace perdure::library {

// For the pairs to which a force field gives values of their own, such as those three bonds apart.
struct LennardJonesCoulomb : LennardJones {
  static constexpr auto name = "lj_coulomb";
  static constexpr auto summary = "U = lj + C charge_product / (dielectric r), on the special pairs";
  static constexpr auto default_on = "special_pairs";

  Real strength;
  double charge_product, dielectric;

  void parameters(auto& p) {
    LennardJones::parameters(p);
    p("charge_product", charge_product).about("takes the place of q1 q2");
    p("dielectric", dielectric, positive).default_to(1).about("relative permittivity");
  }

  void prepare(const Context& context) {
    strength = static_cast<Real>(context.units.coulomb_constant * charge_product / dielectric);
  }

  HD PairTerm operator()(Real r2) const {
    const PairTerm lj = LennardJones::operator()(r2);
    const Real coulomb = strength / math::sqrt(r2);
    return {.energy = lj.energy + coulomb, .force_over_r = lj.force_over_r + coulomb * math::reciprocal(r2)};
  }
};

}  // namespace perdure::library
