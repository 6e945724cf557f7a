#pragma once

#include <cstdint>

#include "runtime/exact/rounding.hpp"

// Changes near the last bit of a velocity or a position. Rounding to the nearest would drop them, or make the
// same error in every step.
namespace perdure::engine::unbiased {

// Below this share of a value, rounding may cost a change over 1e-4 of its size.
inline constexpr Real small_share = 0x1p-10f;

// From -1/2 to 1/2. Multiples of the golden ratio cover that range more evenly than random numbers do.
HD Real dither(std::int64_t step) {
  return 0x1p-32f *
         static_cast<Real>(static_cast<std::int32_t>(static_cast<std::uint32_t>(step) * 0x9E3779B9U));
}

// Rounds a small change up in a share of the steps and down in the others, so that it is right on average.
HD Real add(Real value, Real change, std::int64_t step) {
  const Real power_of_two = power_of_two_below(value);
  const Real size = math::abs(change);
  if (size == 0 || !(size < small_share * power_of_two)) return value + change;
  const Real dithered = math::max(math::fma(0x1p-23f * dither(step), power_of_two, size), Real{0});
  return value + ::copysignf(dithered, change);  // a branch on the sign could not be foreseen
}

HD Vec3 add(Vec3 value, Vec3 change, std::int64_t step) {
  return {add(value.x, change.x, step), add(value.y, change.y, step), add(value.z, change.z, step)};
}

// Factors by axis, which may be nearer to 1 than a float can be.
struct Factors {
  Vec3 whole, less_one;

  HD static Factors of(Vec3d factors) { return {factors.as<Real>(), (factors - Vec3d{1, 1, 1}).as<Real>()}; }

  HD Vec3 times(Vec3 value, std::int64_t step) const {
    for (int axis = 0; axis < 3; ++axis) {
      value[axis] = math::abs(less_one[axis]) < 0.5f ? add(value[axis], less_one[axis] * value[axis], step)
                                                     : whole[axis] * value[axis];
    }
    return value;
  }
};

}  // namespace perdure::engine::unbiased
