#pragma once

#include "runtime/exact/math.hpp"
#include "runtime/exact/vec3.hpp"

namespace perdure {

// An orientation, as a unit quaternion.
struct alignas(16) Quaternion {
  Real w = 1, x = 0, y = 0, z = 0;

  // Where the particle's own x axis points.
  HD Vec3 direction() const { return {1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)}; }

  // Turned about `rotation`, by an angle of its length.
  HD Quaternion rotated(Vec3 rotation) const {
    const Real angle = norm(rotation);
    if (angle == 0) return *this;
    const Real c = math::cos(angle / 2);
    const Vec3 s = (math::sin(angle / 2) / angle) * rotation;
    const Vec3 own{x, y, z};
    const Real scalar = c * w - dot(s, own);
    const Vec3 vector = c * own + w * s + cross(s, own);
    const Real length = math::sqrt(scalar * scalar + dot(vector, vector));
    return {scalar / length, vector.x / length, vector.y / length, vector.z / length};
  }
};

}  // namespace perdure
