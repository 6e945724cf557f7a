#pragma once

// EAM takes two loops. The first sums each atom's density, and the second is an ordinary pair loop.

#include "physics/forces/eam/potential.hpp"
#include "physics/loops/force_job.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine::eam {

// What a type has from its element.
struct Element {
  std::uint32_t index;
  std::uint32_t first_cubic;  // of its embedding energy
  UniformGrid grid;
  Real density_scale;  // from a density to its fixed-point value; a power of two
};

// The potential on the device. It is also the kernel of the pair loop, once `embedding_slopes` is filled.
struct Tables {
  static constexpr auto name = "eam";

  const Element* element_of_type = nullptr;
  const Cubic<float>* embedding = nullptr;
  const Cubic<float>* density = nullptr;
  const Cubic<float>* r_times_phi = nullptr;
  Real* embedding_slopes = nullptr;  // by slot, which follows space, so that neighbours share a cache line
  UniformGrid radial;
  std::uint32_t elements = 0;
  bool extrapolates = false;  // the embedding energy may go beyond its table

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
