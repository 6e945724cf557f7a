#include "physics/forces/eam/loops.hpp"
#include "physics/kernels/launch_pairs.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine::eam {
namespace {

// The densities from all bits of the positions.
struct EmbedFinely {
  ForceJob job;
  PairLaunch pairs;
  Embedding embedding;

  HD bool begin() { return job.begin(); }

  HD void operator()(std::uint32_t slot) const {
    const Metric metric = job.particles.geometry->to_length;
    const PositionType position = job.particles.positions[slot];
    const std::uint32_t* row = pairs.list.row(slot);
    DensitySum sum;
    for (std::uint32_t k = 0, count = pairs.list.counts[slot]; k < count; ++k) {
      const std::uint32_t other = row[NeighborView::place(k)] & NeighborView::slot_mask;
      const PositionType other_position = job.particles.positions[other];
      const Entry<PairTables>& entry =
          job.entry<PairTables>(position.type * pairs.types + other_position.type);
      const Vec3 separation = job.particles.refined(metric.separation(position, other_position), slot, other);
      const Real r2 = dot(separation, separation);
      if (r2 < entry.cut.cutoff2 && other != slot) sum.add(entry.kernel.first_density(math::sqrt(r2)));
    }
    embedding.embed(job, slot, sum);
  }
};

void embed(Device& device, const ForceJob& job, const PairLaunch& pairs, const Embedding& embedding) {
  if (pairs.reads_fine_bits)
    return for_each(device, "eam densities", job.particles.count, EmbedFinely{job, pairs, embedding});
#if PERDURE_CUDA
  if (device.is_gpu()) return embed_on_gpu(device, job, pairs, embedding);
#endif
  embed_on_cpu(device, job, pairs, embedding);
}

}  // namespace

void launch_loops(Device& device, const ForceJob& job, PairLaunch pairs, const Embedding& embedding) {
  embed(device, job, pairs, embedding);
  pairs.follows_own_pass = true;
  launch_pairs<PairTables>(device, job, pairs, {});
}

}  // namespace perdure::engine::eam
