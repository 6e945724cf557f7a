#pragma once

#include <cstdint>

#include "runtime/exact/basic_math.hpp"

namespace perdure::engine {

struct alignas(16) Cubic {
  float c0, c1, c2, c3;

  HD float operator()(float t) const { return math::fma(math::fma(math::fma(c3, t, c2), t, c1), t, c0); }
};

// A pair potential as cubics in r^2. The float's exponent and top mantissa bits pick the interval, and its
// other bits are the place within it: no square root, no conversion, and one load for the force.
// Any other float gets one last entry: NaN, or the value at r = 0 if the table goes all the way in.
struct RadialTable {
  const Cubic* cubics = nullptr;  // force / r for each interval and that entry, then the same for the energy
  std::uint32_t first = 0;        // the top bits of the first interval
  std::uint32_t shift = 0;        // the count of other bits
  std::uint32_t count = 0;
  // Of each cubic, side by side. With `copies_max`, GPU threads never meet in a bank of the cache.
  std::uint32_t copies = 1;
  static constexpr std::uint32_t copies_max = 8;
  // The bits of the r^2 at which a piecewise potential changes its form. The interval of each has one cubic
  // more.
  static constexpr std::uint32_t no_break = ~0U, breaks_max = 4;
  std::uint32_t breaks[breaks_max]{no_break, no_break, no_break, no_break};

  HD bool has_breaks() const { return breaks[0] != no_break; }
  template <bool may_have_breaks = true>
  HD float force_over_r(float r2) const {
    return load(interval<may_have_breaks>(r2))(place(r2, shift));
  }
  HD float energy(float r2) const { return load(count + 1 + interval<true>(r2))(place(r2, shift)); }

  // From 0 to the interval's share of its octave.
  HD static float place(float r2, std::uint32_t shift) {
    return math::bit_cast<float>((math::bit_cast<std::uint32_t>(r2) & ((1u << shift) - 1)) | 0x3f800000) - 1;
  }

 private:
  template <bool may_have_breaks>
  HD std::uint32_t interval(float r2) const {
    const auto bits = math::bit_cast<std::uint32_t>(r2);
    std::uint32_t index = (bits >> shift) - first;
    if (may_have_breaks && has_breaks()) {
      for (const std::uint32_t at : breaks) index += bits >= at ? 1 : 0;
    }
    return math::min(index, count);
  }

  HD Cubic load(std::uint32_t index) const {
#ifdef __CUDA_ARCH__
    const auto* own = reinterpret_cast<const char*>(cubics + (threadIdx.x & (copies - 1)));
    Cubic c;  // not __ldg, which is volatile and would keep the energy's load where it goes unused
    asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
        : "=f"(c.c0), "=f"(c.c1), "=f"(c.c2), "=f"(c.c3)
        : "l"(own + std::uint64_t{index} * (copies * std::uint32_t{sizeof(Cubic)})));
    return c;
#else
    return cubics[std::size_t{index} * copies];
#endif
  }
};

}  // namespace perdure::engine
