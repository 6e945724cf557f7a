#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// A polynomial in the cosine of the dihedral angle.
struct CosinePolynomial {
  Real coefficients[6];

  void set(std::initializer_list<double> values) {
    Real* next = coefficients;
    for (const double value : values) *next++ = static_cast<Real>(value);
  }

  HD AngleTerm operator()(Real phi) const {
    const Real cosine = math::cos(phi);
    Real value = coefficients[5], slope = 0;
    const auto next = [&](Real coefficient) {
      slope = math::fma(slope, cosine, value);
      value = math::fma(value, cosine, coefficient);
    };
    next(coefficients[4]), next(coefficients[3]), next(coefficients[2]), next(coefficients[1]),
        next(coefficients[0]);
    return {.energy = value, .torque = slope * math::sin(phi)};
  }
};

// Ryckaert and Bellemans's, whose angle is 0 for trans.
struct RbDihedral : CosinePolynomial {
  static constexpr auto name = "rb_dihedral";
  static constexpr auto summary = "U = c0 + c1 cos psi + ... + c5 cos^5 psi, where psi = phi - 180 degrees";

  double c0, c1, c2, c3, c4, c5;

  void parameters(auto& p) {
    p("c0", c0).about("constant energy");
    p("c1", c1).about("factor of cos psi");
    p("c2", c2).about("factor of cos^2 psi");
    p("c3", c3).about("factor of cos^3 psi");
    p("c4", c4).default_to(0).about("factor of cos^4 psi");
    p("c5", c5).default_to(0).about("factor of cos^5 psi");
  }

  void prepare() { set({c0, -c1, c2, -c3, c4, -c5}); }
};

struct OplsDihedral : CosinePolynomial {
  static constexpr auto name = "opls_dihedral";
  static constexpr auto summary =
      "U = (k1 (1 + cos phi) + k2 (1 - cos 2 phi) + k3 (1 + cos 3 phi) + k4 (1 - cos 4 phi)) / 2";

  double k1, k2, k3, k4;

  void parameters(auto& p) {
    p("k1", k1).about("height of the onefold barrier");
    p("k2", k2).about("height of the twofold barrier");
    p("k3", k3).about("height of the threefold barrier");
    p("k4", k4).default_to(0).about("height of the fourfold barrier");
  }

  void prepare() { set({k2 + (k1 + k3) / 2, (k1 - 3 * k3) / 2, 4 * k4 - k2, 2 * k3, -4 * k4, 0}); }
};

}  // namespace perdure::library
