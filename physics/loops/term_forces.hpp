#pragma once

#include "physics/api/body.hpp"
#include "physics/api/crossterm.hpp"

// From the kernel of a bonded term to the forces on its bond vectors. Nothing here branches,
// so that the CPU can compute many terms at once.
namespace perdure::engine {

// The bond vector bonds[k] runs from member k to member k + 1, and forces[k] is -dU/d(bonds[k]).
template <int members>
struct TermForces {
  Real energy = 0;
  Vec3 forces[members - 1]{};
};

// For members on one line, the force has no direction. An energy that is not finite must still be reported.
HD Vec3 unless_collinear(bool is_collinear, Real energy, Vec3 force) {
  return {is_collinear ? (math::is_finite(energy) ? 0 : NAN) : force.x, is_collinear ? 0 : force.y,
          is_collinear ? 0 : force.z};
}

// `per_length` is Geometry's: a length to the fourth power would leave the range of a float in units such as
// metres.
template <class K>
HD TermForces<3> angle_forces(const K& kernel, Vec3 first, Vec3 second, Real per_length) {
  const Vec3 a = -per_length * first;
  const Vec3 b = per_length * second;
  const Vec3 normal = cross(a, b);
  const Real area = norm(normal);
  const AngleTerm term = kernel(math::atan2(area, dot(a, b)));
  const Vec3 axis = normal / area;
  const Real torque = per_length * term.torque;
  return {term.energy,
          {unless_collinear(area == 0, term.energy, (torque / dot(a, a)) * cross(axis, a)),
           unless_collinear(area == 0, 0, (torque / dot(b, b)) * cross(axis, b))}};
}

// Of three bond vectors.
struct Dihedral {
  Vec3 a, b, c;
  Real axis2 = dot(b, b);
  Vec3 axis = b / math::sqrt(axis2);
  Vec3 m = cross(a, axis), n = cross(axis, c);

  // The IUPAC angle: 0 for cis, pi for trans.
  HD Real angle() const { return math::atan2(dot(a, n), dot(m, n)); }

  // The gradient is Blondel and Karplus's (1996).
  HD TermForces<4> forces(AngleTerm term) const {
    const bool is_collinear = (dot(m, m) == 0) | (dot(n, n) == 0);
    const Vec3 first = (term.torque / dot(m, m)) * m;
    const Vec3 last = (term.torque / dot(n, n)) * n;
    const Vec3 middle = -(dot(a, b) / axis2) * first - (dot(c, b) / axis2) * last;
    return {term.energy,
            {unless_collinear(is_collinear, term.energy, first), unless_collinear(is_collinear, 0, middle),
             unless_collinear(is_collinear, 0, last)}};
  }
};

template <class K>
HD TermForces<4> dihedral_forces(const K& kernel, Vec3 a, Vec3 b, Vec3 c) {
  const Dihedral dihedral{a, b, c};
  return dihedral.forces(kernel(dihedral.angle()));
}

template <class K>
HD TermForces<5> crossterm_forces(const K& kernel, Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
  const Dihedral phi{a, b, c}, psi{b, c, d};
  const CrossTerm term = kernel(phi.angle(), psi.angle());
  const TermForces<4> front = phi.forces({term.energy, term.torque_phi});
  const TermForces<4> back = psi.forces({0, term.torque_psi});
  return {
      term.energy,
      {front.forces[0], front.forces[1] + back.forces[0], front.forces[2] + back.forces[1], back.forces[2]}};
}

}  // namespace perdure::engine
