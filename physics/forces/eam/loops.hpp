#pragma once

#include "physics/forces/eam/potential.hpp"
#include "physics/loops/force_job.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine::eam {

struct ValueAndSlope {
  Real value, slope;
};

// Cubics on an even grid from 0, which go on as straight lines beyond both ends.
struct Grid {
  std::uint32_t intervals = 0;
  Real per_unit = 0;

  HD ValueAndSlope read(const Cubic* cubics, Real x) const {
    const Real below =
        math::min(math::max(Real{0}, math::floor(x * per_unit)), static_cast<Real>(intervals - 1));
    const Real place = math::fma(x, per_unit, -below);
    const Real t = math::min(math::max(Real{0}, place), Real{1});
    const Cubic c = cubics[static_cast<std::uint32_t>(below)];
    const Real slope = math::fma(math::fma(3 * c.c3, t, 2 * c.c2), t, c.c1);
    return {math::fma(slope, place - t, c(t)), slope * per_unit};
  }

  // Within one interval, since tables that fade out ripple about zero, and their ends are given loosely.
  HD bool covers(Real x) const {
    return x * per_unit >= -1 && x * per_unit <= static_cast<Real>(intervals + 1);
  }
};

// What a type has from its element.
struct Element {
  std::uint32_t index;
  std::uint32_t first_cubic;  // of its embedding energy
  Grid grid;
  Real density_scale;  // quanta per unit of density; a power of two
};

// The potential on the device. It is also the kernel of the pair loop, once `embedding_slopes` is filled.
struct Tables {
  static constexpr auto name = "eam";

  const Element* element_of_type = nullptr;
  const Cubic* embedding = nullptr;
  const Cubic* density = nullptr;
  const Cubic* r_times_phi = nullptr;
  Real* embedding_slopes = nullptr;  // by slot, which follows space, so that neighbours share a cache line
  Grid radial;
  std::uint32_t elements = 0;
  bool extrapolates = false;  // the embedding energy

  HD ValueAndSlope density_at(std::uint32_t source, std::uint32_t receiver, Real r) const {
    return radial.read(density + std::size_t{source * elements + receiver} * radial.intervals, r);
  }

  HD PairTerm operator()(const Pair& pair) const {
    const std::uint32_t first = element_of_type[pair.first.type()].index;
    const std::uint32_t second = element_of_type[pair.second.type()].index;
    const Real r = math::sqrt(pair.r2);
    const Real inverse_r = math::reciprocal(r);
    const ValueAndSlope scaled = radial.read(r_times_phi + pair_index(first, second) * radial.intervals, r);
    const Real phi = scaled.value * inverse_r;
    const Real at_first = density_at(second, first, r).slope;
    const Real at_second = first == second ? at_first : density_at(first, second, r).slope;
    const Real slope = (scaled.slope - phi) * inverse_r + embedding_slopes[slot_of(pair.first)] * at_first +
                       embedding_slopes[slot_of(pair.second)] * at_second;
    return {.energy = phi, .force_over_r = -slope * inverse_r};
  }
};

// The densities, then the pair forces. The job's entries are an Entry<Tables> for each pair of types.
void launch_loops(Device& device, const ForceJob& job, const PairLaunch& pairs);

}  // namespace perdure::engine::eam
