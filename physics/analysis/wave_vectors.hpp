#pragma once

// The wave vectors that fit a periodic box.

#include <cstdint>
#include <span>

#include "physics/system/box.hpp"

namespace perdure::engine {

// The number of wavelengths along each edge of the box. All zero stands for no vector.
using Waves = Vector3<std::int32_t>;

HD double wave_number(const Box& box, Waves waves) {
  const Vec3d n = waves.as<double>();
  return 2 * math::pi *
         norm(Vec3d{dot(n, box.to_fractions({1, 0, 0})), dot(n, box.to_fractions({0, 1, 0})),
                    dot(n, box.to_fractions({0, 0, 1}))});
}

// Fills `chosen` with vectors whose wave numbers are above `low` and up to `high`: all there are, or an
// unbiased choice. Never both k and -k, and no waves along an edge that is not periodic. Allocates nothing.
void choose_waves(const Box& box, double low, double high, std::span<Waves> chosen);

}  // namespace perdure::engine
