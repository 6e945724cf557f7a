#include "physics/forces/eam/loops.hpp"
#include "physics/loops/cuda/list_reader.cuh"
#include "runtime/device/launch.hpp"

namespace perdure::engine::eam {
namespace {

// `plain` is one entry, without tilt and marks.
template <bool plain>
struct Embed {
  static constexpr int block = gpu::pair_block, resident_blocks = 8;

  ForceJob queued;
  PairLaunch pairs;
  Embedding embedding;

  __device__ __forceinline__ void operator()() const {
    const auto place = gpu::ThreadPlace::of(queued.particles.count, pairs);
    const PositionType position = gpu::load_position(queued.particles.positions, place.slot);
    gpu::ListReader reader(pairs, place);
    const Metric metric = queued.particles.geometry->to_length;
    ForceJob job = queued;
    if (!job.begin()) return;

    const Entry<PairTables>* row = &job.entry<PairTables>(plain ? 0 : position.type * pairs.types);
    const Entry<PairTables> only = *row;
    DensitySum sum;
    while (!reader.is_empty()) {
      reader.take_quad<!plain>(
          job.particles.positions, place.slot,
          [&](int /*k*/, std::uint32_t /*entry*/, const PositionType& other, bool is_other) {
            const Vec3 separation = metric.separation<!plain>(position, other);
            const Real r2 = dot(separation, separation);
            if (!(r2 < only.cut.cutoff2) || !is_other) return;
            sum.add((plain ? only : row[other.type]).kernel.first_density(math::sqrt(r2)));
          });
    }
    place.combine_lanes([&](const auto& partners) {
      sum.add({partners(sum.quanta), partners(sum.misfits)});
    });
    if (place.is_owner()) embedding.embed(job, place.slot, sum);
  }
};

}  // namespace

void embed_on_gpu(Device& device, const ForceJob& job, const PairLaunch& pairs, const Embedding& embedding) {
  const auto launch_as = [&](const auto& loop) {
    launch(device, "eam densities", gpu::threads_for(job.particles.count, pairs), loop);
  };
  const bool is_plain = pairs.has_one_entry && !pairs.tilted && !pairs.weighted;
  is_plain ? launch_as(Embed<true>{job, pairs, embedding}) : launch_as(Embed<false>{job, pairs, embedding});
}

}  // namespace perdure::engine::eam
