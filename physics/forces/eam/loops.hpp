#pragma once

// EAM takes two loops. The first sums each atom's density, and the second is an ordinary pair loop.

#include "physics/forces/eam/potential.hpp"
#include "physics/loops/pair_batch.hpp"
#include "physics/loops/pair_terms.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine::eam {

// What a type has from its element.
struct Element {
  std::uint32_t first_cubic;  // of its embedding energy
  UniformGrid grid;
  Real density_scale;  // from a density to its fixed-point value; a power of two
};

// One atom's density, in fixed point.
struct DensitySum {
  std::int64_t quanta = 0;
  std::uint32_t misfits = 0;

  HD void add(Real scaled) {
    const bool fits = math::abs(scaled) < PairTotals::contribution_max;
    misfits |= fits ? 0 : 1;
    quanta = wrapping_add(quanta, round64(fits ? scaled : 0));
  }
  HD void add(const DensitySum& more) {
    quanta = wrapping_add(quanta, more.quanta);
    misfits |= more.misfits;
  }
};

// The embedding energies on the device.
struct Embedding {
  const Element* element_of_type = nullptr;
  const Cubic<float>* cubics = nullptr;
  Real* slopes = nullptr;     // by slot, which follows space, so that neighbours share a cache line
  bool extrapolates = false;  // it may go beyond its table

  HD void embed(const ForceJob& job, std::uint32_t slot, const DensitySum& density) const {
    const Element& own = element_of_type[job.particles.positions[slot].type];
    const Real rho = static_cast<Real>(density.quanta) / own.density_scale;
    if (density.misfits != 0 || !(own.grid.covers(rho) || extrapolates))
      job.report(job.particles.tags[slot].id_index, FaultReason::density_outside_table);
    const ValueAndSlope energy = own.grid.read(cubics + own.first_cubic, rho);
    slopes[slot] = energy.slope;
    if (job.energy != nullptr) job.energy->add(energy.value);
  }
};

// The tables of one ordered pair of types. It is also the kernel of the pair loop, once the slopes are filled
// in.
struct PairTables : InternalPairKernel {
  static constexpr auto name = "eam";

  // The same for all pairs of types.
  const Cubic<float>* cubics = nullptr;
  const Real* embedding_slopes = nullptr;
  UniformGrid radial;

  std::uint32_t density_at_first = 0, density_at_second = 0,
                r_times_phi = 0;           // where each begins among the cubics
  Real first_scale = 0, second_scale = 0;  // see Element::density_scale

  HD ValueAndSlope read(std::uint32_t table, UniformGrid::Place place) const {
    return radial.evaluate(cubics[table + place.interval], place.offset);
  }
  // In fixed point, before rounding.
  HD Real first_density(Real r) const { return first_scale * read(density_at_first, radial.locate(r)).value; }

  // `pull_on_first` is the slope of that atom's embedding energy with r.
  HD static PairTerm term(Real r, ValueAndSlope r_times_phi, Real pull_on_first, Real pull_on_second) {
    const Real inverse_r = math::reciprocal(r), phi = r_times_phi.value * inverse_r;
    return {.energy = phi,
            .force_over_r =
                -((r_times_phi.slope - phi) * inverse_r + (pull_on_first + pull_on_second)) * inverse_r};
  }

  HD PairTerm operator()(const Pair& pair) const {
    const Real r = math::sqrt(pair.r2);
    const UniformGrid::Place place = radial.locate(r);
    const Real at_first = read(density_at_first, place).slope;
    const Real at_second =
        density_at_first == density_at_second ? at_first : read(density_at_second, place).slope;
    return term(r, read(r_times_phi, place), embedding_slopes[slot_of(pair.first)] * at_first,
                embedding_slopes[slot_of(pair.second)] * at_second);
  }
  // The same for the CPU, since compilers do not vectorise the reading of tables.
  static void evaluate_batch(const ForceJob& job, const PairLaunch& launch, cpu::PairBatch& batch);
};

// Both fill in the embedding's slopes. The job's entries are an Entry<PairTables> for each pair of types.
void embed_on_cpu(Device& device, ForceJob job, const PairLaunch& pairs, const Embedding& embedding);
void embed_on_gpu(Device& device, const ForceJob& job, const PairLaunch& pairs, const Embedding& embedding);

// The densities, then the pair forces.
void launch_loops(Device& device, const ForceJob& job, PairLaunch pairs, const Embedding& embedding);

}  // namespace perdure::engine::eam
