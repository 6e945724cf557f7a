#pragma once

#include "physics/api/body.hpp"
#include "runtime/exact/math.hpp"

namespace perdure::engine {

// The base of a pair kernel that has the real-space part of an Ewald sum; the engine adds all the rest. Users
// get it from <perdure/ewald.hpp>.
struct EwaldRealSpace {
  static constexpr bool has_mesh = true;

  // The engine sets these, alike for all pairs of types.
  Real strength = 0;  // the Coulomb constant over the dielectric
  Real alpha = 0, alpha3 = 0, to_unit_range = 0;

  static void parameters(auto& p) {
    p.custom("accuracy").about("the rms error of the forces, relative to their usual size; default: 1e-4");
    p.custom("alpha").about("the inverse length that splits the sum; default: from the accuracy");
    p.custom("grid").about("the mesh's points along each edge; default: from the accuracy");
    p.custom("grid_lengths").about("of the box that `grid` is for; a larger box then gets more points");
    p.custom("order").about(
        "of the splines, from 4 to 8; default: 5 with a grid, and otherwise the cheapest");
    p.custom("dielectric").about("relative permittivity; default: 1");
    p.custom("slab_factor")
        .about(
            "the mesh's period over the box's edge, on an axis that is not periodic; default: from the "
            "accuracy");
  }

  void set(double coulomb_strength, double splitting) {
    strength = static_cast<Real>(coulomb_strength);
    alpha = static_cast<Real>(splitting);
    alpha3 = static_cast<Real>(splitting * splitting * splitting);
    to_unit_range = static_cast<Real>(splitting * splitting / 8);
  }

  // C q1 q2 erfc(alpha r) / (dielectric r). It gives the same bits whichever particle is first.
  HD PairTerm coulomb(const Pair& pair) const {
    const Real product = strength * (pair.first.charge() * pair.second.charge());
    const Real inverse_r = math::inverse_sqrt(pair.r2), t = place_of(pair.r2);
    const Real charges = t < 1 ? product : 0, bare = charges * inverse_r;
    return {.energy = math::fma(-charges * alpha, smooth_energy(t), bare),
            .force_over_r = math::fma(-charges * alpha3, smooth_force(t), bare * inverse_r * inverse_r)};
  }

  // The force over r that the mesh gives two unit charges, without `strength`: that of erf(alpha r) / r.
  HD Real mesh_force_over_r(Real r2) const {
    const Real inverse_r = math::inverse_sqrt(r2), t = place_of(r2);
    return t < 1 ? alpha3 * smooth_force(t) : inverse_r * inverse_r * inverse_r;
  }

 private:
  // From -1 to 1 while x = alpha r goes from 0 to 4. Beyond that, erfc(x) is below a float's last bit.
  HD Real place_of(Real r2) const { return math::min(1.f, math::fma(to_unit_range, r2, -1.f)); }

  // Chebyshev fits to erf(x) / x, and to minus its slope over x, each within 1e-7.
  HD static Real smooth_energy(Real t) {
    return math::detail::horner(t, 3.53531003e-01f, -1.76576167e-01f, 1.31675005e-01f, -1.07713364e-01f,
                                9.02120396e-02f, -7.46875331e-02f, 5.98559938e-02f, -4.60143201e-02f,
                                3.32170017e-02f, -2.16625314e-02f, 1.39081459e-02f, -1.00859068e-02f,
                                5.57736354e-03f, -1.07694208e-03f, 6.16610749e-04f, -1.37281511e-03f,
                                5.96425089e-04f);
  }
  HD static Real smooth_force(Real t) {
    return math::detail::horner(t, 4.41440605e-02f, -6.58374429e-02f, 8.07826146e-02f, -9.02143791e-02f,
                                9.34154838e-02f, -8.97559822e-02f, 8.00316334e-02f, -6.65806979e-02f,
                                5.08553945e-02f, -3.43791842e-02f, 2.28489451e-02f, -1.72868576e-02f,
                                9.72026028e-03f, -1.75984413e-03f, 1.04682671e-03f, -2.49949843e-03f,
                                1.09366130e-03f);
  }
};

}  // namespace perdure::engine
