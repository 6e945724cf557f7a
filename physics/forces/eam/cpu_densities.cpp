#include <algorithm>

#include "physics/forces/eam/loops.hpp"
#include "physics/loops/pair_batch.hpp"

namespace perdure::engine::eam {
namespace {

using cpu::PairBatch;

// What each pair gives its two atoms.
struct Densities {
  alignas(64) Real first[PairBatch::room], second[PairBatch::room];
};

template <bool one_entry>
void evaluate(const Entry<PairTables>* entries, const PairBatch& batch, Densities& to) {
  const PairTables only = entries->kernel;
  const auto evaluate_one = [&](std::size_t k) {
    const Real r = norm(batch.separation(k));
    const PairTables& tables = one_entry ? only : entries[batch.entry[k]].kernel;
    const Real first = tables.first_density(r);
    to.first[k] = first;
    to.second[k] = one_entry ? first : tables.second_density(r);
  };
  const std::size_t size = batch.padded_size / narrow_vector * narrow_vector;
#pragma omp simd
  for (std::size_t k = 0; k < size; ++k) evaluate_one(k);
}

void embed_chunk(const ForceJob& job, const PairLaunch& pairs, const Embedding& embedding, SlotRange chunk) {
  static_assert(sizeof(DensitySum) <= 16);
  auto* const sums = static_cast<DensitySum*>(pairs.scratch);
  std::fill(sums + chunk.begin, sums + chunk.end, DensitySum{});
  DensitySum elsewhere;  // another thread computes those pairs too
  Densities densities;
  for (cpu::PairReader reader(job, pairs, sizeof(Entry<PairTables>), chunk); reader.next();) {
    const PairBatch& batch = reader.batch;
    with_vectors(vector_width(), [&]<std::size_t>() {
      const auto* entries = &job.entry<PairTables>(0);
      pairs.has_one_entry ? evaluate<true>(entries, batch, densities) : evaluate<false>(entries, batch, densities);
    });
    for (std::uint32_t row = 0, k = 0; row < batch.rows; ++row) {
      const auto [slot, end] = batch.row[row];
      DensitySum own = sums[slot];
      for (; k < end; ++k) {
        own.add(densities.first[k]);
        const std::uint32_t other = batch.other[k];
        (other - chunk.begin < chunk.end - chunk.begin ? sums[other] : elsewhere).add(densities.second[k]);
      }
      sums[slot] = own;
    }
  }
  for (std::uint32_t slot = chunk.begin; slot < chunk.end; ++slot)
    embedding.embed(job, slot, embedding.element_of_type[job.particles.positions[slot].type], sums[slot].quanta, sums[slot].misfits == 0);
}

}  // namespace

void embed_on_cpu(Device& device, ForceJob job, const PairLaunch& pairs, const Embedding& embedding) {
  if (!job.begin()) return;
  device.launching("eam densities");
  device.team().for_tasks(pairs.list.chunks(job.particles.count), [&](std::uint32_t chunk) {
    embed_chunk(job, pairs, embedding, pairs.list.chunk(chunk, job.particles.count));
  });
  device.launched();
}

}  // namespace perdure::engine::eam
