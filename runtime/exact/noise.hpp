#pragma once

#include <cstdint>

#include "runtime/exact/math.hpp"
#include "runtime/exact/philox.hpp"
#include "runtime/exact/vec3.hpp"

// Counter-based random numbers (Philox), which leave no generator's state to save.
namespace perdure {

namespace engine {

// SplitMix64's finaliser: a bijection that spreads every input bit over the output.
HD constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// What the noise is for. These values are part of the numerics version.
enum class Stream : std::uint32_t { builder = 1, velocities, orientations, force, integrator };

// `instance` tells apart the forces, or the integrators, of one stage.
HD constexpr std::uint64_t noise_key(std::uint64_t seed, Stream stream, std::uint32_t stage = 0,
                                     std::uint32_t instance = 0) {
  const std::uint64_t user = std::uint64_t{static_cast<std::uint32_t>(stream)} << 32 | instance;
  return scramble(scramble(scramble(seed) + user) + stage);
}

}  // namespace engine

// Random numbers as a pure function: the same draw index gives the same number.
class Noise {
 public:
  // `first` and `second` are particles' places in id order.
  HD Noise(std::uint64_t key, std::int64_t step, std::uint32_t first, std::uint32_t second = 0)
      : key_(key), step_(static_cast<std::uint64_t>(step)), first_(first), second_(second) {}

  HD engine::PhiloxWords bits(std::uint32_t draw) const {
    const std::uint64_t key = key_ + draw * 0x9E3779B97F4A7C15;
    return engine::philox({{low(step_), low(step_ >> 32), first_, second_}}, low(key), low(key >> 32));
  }

  // In (0, 1).
  HD Real uniform(std::uint32_t draw) const { return to_unit(bits(draw).v[0]); }

  // In [0, 1), with 53 random bits.
  HD double uniform_double(std::uint32_t draw) const {
    const auto words = bits(draw);
    return static_cast<double>((std::uint64_t{words.v[0]} << 32 | words.v[1]) >> 11) * 0x1p-53;
  }

  // Mean 0, variance 1, by Box and Muller's transform.
  HD Real normal(std::uint32_t draw) const {
    const auto words = bits(draw);
    return radius(words.v[0]) * math::cos(angle(words.v[1]));
  }

  HD Vec3 normal3(std::uint32_t draw) const {
    const auto words = bits(draw);
    const Real r = radius(words.v[0]);
    const Real phi = angle(words.v[1]);
    return {r * math::cos(phi), r * math::sin(phi), radius(words.v[2]) * math::cos(angle(words.v[3]))};
  }

 private:
  HD static std::uint32_t low(std::uint64_t word) { return static_cast<std::uint32_t>(word); }
  HD static Real to_unit(std::uint32_t word) { return (static_cast<Real>(word >> 9) + 0.5f) * 0x1p-23f; }
  HD static Real angle(std::uint32_t word) {
    return static_cast<Real>(2 * math::pi) * (to_unit(word) - 0.5f);
  }
  // All 32 bits, so that the tail reaches 6.7 standard deviations.
  HD static Real radius(std::uint32_t word) {
    return math::sqrt(math::abs(2 * math::log((static_cast<Real>(word) + 0.5f) * 0x1p-32f)));
  }

  std::uint64_t key_, step_;
  std::uint32_t first_, second_;
};

}  // namespace perdure
