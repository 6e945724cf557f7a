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

HD bool is_small(Real value, Real change) {
  return math::abs(change) < small_share * power_of_two_below(value);
}

// Rounds a small change up in a share of the steps and down in the others, so that it is right on average.
// It has no branch, since a processor could foresee neither a change's sign nor whether it is small.
HD Real add_dithered(Real value, Real change, std::int64_t step) {
  const Real size = math::abs(change);
  const Real dithered =
      math::max(math::fma(0x1p-23f * dither(step), power_of_two_below(value), size), Real{0});
  const std::uint32_t if_small = 0U - (std::uint32_t{size != 0} & std::uint32_t{is_small(value, change)});
  const auto bits = [](Real real) { return math::bit_cast<std::uint32_t>(real); };
  return value + math::bit_cast<Real>(bits(change) ^ ((bits(size) ^ bits(dithered)) & if_small));
}

// The same, where few changes are small.
HD Real add(Real value, Real change, std::int64_t step) {
  return is_small(value, change) ? add_dithered(value, change, step) : value + change;
}

HD Vec3 add(Vec3 value, Vec3 change, std::int64_t step) {
  return {add(value.x, change.x, step), add(value.y, change.y, step), add(value.z, change.z, step)};
}

// Factors by axis, which may be nearer to 1 than a float can be.
struct Factors {
  Vec3 whole, less_one;

  HD static Factors of(Vec3d factors) { return {factors.as<Real>(), (factors - Vec3d{1, 1, 1}).as<Real>()}; }

  HD Vec3 times(Vec3 value, std::int64_t step) const {
    const auto scaled = [step](Real part, Real factor, Real excess) {
      return math::abs(excess) < 0.5f ? add_dithered(part, excess * part, step) : factor * part;
    };
    return {scaled(value.x, whole.x, less_one.x), scaled(value.y, whole.y, less_one.y),
            scaled(value.z, whole.z, less_one.z)};
  }
};

}  // namespace perdure::engine::unbiased
