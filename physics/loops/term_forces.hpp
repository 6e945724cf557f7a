#pragma once

#include "physics/api/body.hpp"

// From the kernel of a bond, an angle or a dihedral to the forces on its bond vectors. Nothing here branches,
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

// The IUPAC angle: 0 for cis, pi for trans. The gradient is Blondel and Karplus's (1996).
template <class K>
HD TermForces<4> dihedral_forces(const K& kernel, Vec3 a, Vec3 b, Vec3 c) {
  const Real axis2 = dot(b, b);
  const Vec3 axis = b / math::sqrt(axis2);
  const Vec3 m = cross(a, axis);
  const Vec3 n = cross(axis, c);
  const AngleTerm term = kernel(math::atan2(dot(a, n), dot(m, n)));
  const bool is_collinear = (dot(m, m) == 0) | (dot(n, n) == 0);
  const Vec3 first = (term.torque / dot(m, m)) * m;
  const Vec3 last = (term.torque / dot(n, n)) * n;
  const Vec3 middle = -(dot(a, b) / axis2) * first - (dot(c, b) / axis2) * last;
  return {term.energy,
          {unless_collinear(is_collinear, term.energy, first), unless_collinear(is_collinear, 0, middle),
           unless_collinear(is_collinear, 0, last)}};
}

}  // namespace perdure::engine
