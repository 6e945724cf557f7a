#include "physics/forces/eam/loops.hpp"
#include "physics/kernels/launch_pairs.hpp"

namespace perdure::engine::eam {
namespace {

// Adds up a particle's density, in fixed point, and keeps the slope of its embedding energy.
template <bool reads_fine_bits>
struct Embed {
  ForceJob job;
  PairLaunch pairs;

  HD void operator()(std::uint32_t slot) const {
    if (stop_if_stale(job, pairs, false)) return;  // the pair loop tells the host
    const Entry<Tables> entry = job.entry<Tables>(0);
    const Tables& tables = entry.kernel;
    const Metric metric = job.particles.geometry->to_length;
    const PositionType position = job.particles.positions[slot];
    const Element own = tables.element_of_type[position.type];

    std::int64_t sum = 0;
    bool all_fit = true;
    const std::uint32_t count = pairs.list.counts[slot];
    for (std::uint32_t k = 0; k < count; ++k) {
      const std::uint32_t other = pairs.list.at(slot, k) & NeighborView::slot_mask;
      const PositionType other_position = job.particles.positions[other];
      Vec3 separation = metric.separation(position, other_position);
      if constexpr (reads_fine_bits) separation = job.particles.refined(separation, slot, other);
      const Real r2 = dot(separation, separation);
      if (!(r2 < entry.cut.cutoff2) || other == slot) continue;
      const std::uint32_t source = tables.element_of_type[other_position.type].index;
      const Real scaled = own.density_scale * tables.density_at(source, own.index, math::sqrt(r2)).value;
      const bool fits = math::abs(scaled) < PairTotals::contribution_max;
      all_fit = all_fit && fits;
      sum = wrapping_add(sum, round64(fits ? scaled : 0));
    }
    const Real density = static_cast<Real>(sum) / own.density_scale;
    if (!all_fit || !(own.grid.covers(density) || tables.extrapolates))
      job.report(job.particles.tags[slot].id_index, FaultReason::density_outside_table);

    const ValueAndSlope embedding = own.grid.read(tables.embedding + own.first_cubic, density);
    tables.embedding_slopes[slot] = embedding.slope;
    if (job.energy != nullptr) job.energy->add(embedding.value);
  }
};

}  // namespace

void launch_loops(Device& device, const ForceJob& job, const PairLaunch& pairs) {
  const auto embed = [&](const auto& loop) { for_each(device, "eam densities", job.particles.count, loop); };
  pairs.reads_fine_bits ? embed(Embed<true>{job, pairs}) : embed(Embed<false>{job, pairs});
  launch_pairs<Tables>(device, job, pairs);
}

}  // namespace perdure::engine::eam
