#pragma once

#include <cstdint>

#include "runtime/exact/vec3.hpp"

// Rounding floats to integers and to powers of two, alike on every back end.
namespace perdure::engine {

// To the nearest integer. The caller sees to the range: beyond it, the back ends disagree.
HD std::int32_t round32(float x) {
#ifdef __CUDA_ARCH__
  return __float2int_rn(x);
#else
  return static_cast<std::int32_t>(math::rint(x));
#endif
}

HD std::int64_t round64(float x) {
#ifdef __CUDA_ARCH__
  return __float2ll_rn(x);
#else
  return static_cast<std::int64_t>(math::rint(x));
#endif
}

// The greatest power of two that is at most |x|, for a normal number.
HD float power_of_two_below(float x) {
  return math::bit_cast<float>(math::bit_cast<std::uint32_t>(x) & 0x7F800000U);
}

// For a positive divisor. A GPU takes several times as long to divide a zero.
HD double quotient(double dividend, double divisor) { return dividend == 0 ? dividend : dividend / divisor; }

// Modulo 2^64, so that even an absurd sum is the same in every order.
HD std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

// A vector as whole numbers of some quantum.
using Quanta3 = Vector3<std::int64_t>;

HD Quanta3 round64(Vec3 quanta) { return {round64(quanta.x), round64(quanta.y), round64(quanta.z)}; }

}  // namespace perdure::engine
