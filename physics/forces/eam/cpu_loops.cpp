#include "physics/forces/eam/loops.hpp"
#include "physics/loops/chunk_array.hpp"
#include "runtime/device/simd_operations.hpp"

namespace perdure::engine::eam {
namespace {

using cpu::PairBatch;
using DensitySums = cpu::ChunkArray<DensitySum>;

// Reads the tables at the distances of a batch's pairs. Each loop is short, so that many of its rounds
// overlap.
template <std::size_t width>
class BatchTables {
 public:
  struct Values {
    alignas(64) Real value[PairBatch::room], slope[PairBatch::room];
  };

  BatchTables(const ForceJob& job, const PairLaunch& launch, const PairBatch& batch)
      : size(batch.padded_size / width * width),
        entries_(&job.entry<PairTables>(0)),
        batch_(batch),
        has_one_entry_(launch.has_one_entry) {
    // Functions of their own, since g++ vectorises no loop whose body declares a struct.
    const auto locate = [&, grid = entries_->kernel.radial](std::size_t k) {
      r[k] = norm(batch.separation(k));
      const UniformGrid::Place place = grid.locate(r[k]);
      intervals_[k] = place.interval, offsets_[k] = place.offset;
    };
#pragma omp simd
    for (std::size_t k = 0; k < size; ++k) locate(k);
  }

  const PairTables& of_pair(std::size_t k) const {
    return entries_[has_one_entry_ ? 0 : batch_.entry[k]].kernel;
  }

  void read(std::uint32_t PairTables::*table, Values& to) const {
    const PairTables common = entries_->kernel;
    alignas(64) std::uint32_t chosen[PairBatch::room];
    for (std::size_t k = 0; k < size && !has_one_entry_; ++k) chosen[k] = of_pair(k).*table + intervals_[k];
    const std::uint32_t* const places = has_one_entry_ ? intervals_ : chosen;
    const Cubic<float>* const cubics = common.cubics + (has_one_entry_ ? common.*table : 0);

    for (std::size_t first = 0; first < size; first += width) {
      alignas(4 * width) std::uint32_t words[4][width];
      simd::gather_transposed<~0U>(cubics, places + first, words);
      const auto evaluate = [&](std::size_t lane) {
        const auto part = [&](int word) { return math::bit_cast<float>(words[word][lane]); };
        const ValueAndSlope found =
            common.radial.evaluate({part(0), part(1), part(2), part(3)}, offsets_[first + lane]);
        to.value[first + lane] = found.value, to.slope[first + lane] = found.slope;
      };
#pragma omp simd
      for (std::size_t lane = 0; lane < width; ++lane) evaluate(lane);
    }
  }

  // Returns the values at the second atoms, which with one element are those at the first.
  const Values& read_densities(Values& at_first, Values& at_second) const {
    read(&PairTables::density_at_first, at_first);
    if (has_one_entry_) return at_first;
    read(&PairTables::density_at_second, at_second);
    return at_second;
  }

  const std::size_t size;
  alignas(64) Real r[PairBatch::room];

 private:
  const Entry<PairTables>* entries_;
  const PairBatch& batch_;
  bool has_one_entry_;
  alignas(64) std::uint32_t intervals_[PairBatch::room];
  alignas(64) Real offsets_[PairBatch::room];
};

template <std::size_t width>
void add_densities(const ForceJob& job, const PairLaunch& pairs, const PairBatch& batch,
                   const DensitySums& sums, std::uint32_t chunk) {
  const BatchTables<width> tables(job, pairs, batch);
  typename BatchTables<width>::Values at_first, more;
  const auto& at_second = tables.read_densities(at_first, more);

  DensitySums::Places others;
  sums.find_places(chunk, batch, others);
  for (std::uint32_t row = 0, k = 0; row < batch.rows; ++row) {
    const auto [slot, end] = batch.row[row];
    DensitySum own = sums[slot];
    for (; k < end; ++k) {
      const PairTables& pair = tables.of_pair(k);
      own.add(pair.first_scale * at_first.value[k]);
      others[k].add(pair.second_scale * at_second.value[k]);
    }
    sums[slot] = own;
  }
}

template <std::size_t width>
void evaluate_forces(const ForceJob& job, const PairLaunch& pairs, PairBatch& batch) {
  const BatchTables<width> tables(job, pairs, batch);
  typename BatchTables<width>::Values at_first, more, r_times_phi;
  const auto& at_second = tables.read_densities(at_first, more);
  tables.read(&PairTables::r_times_phi, r_times_phi);

  const Real* const slopes = tables.of_pair(0).embedding_slopes;
  const std::size_t size = tables.size;
  alignas(64) Real of_first[PairBatch::room], of_second[PairBatch::room];
  for (std::size_t k = 0; k < size; ++k)
    of_first[k] = slopes[batch.own[k]], of_second[k] = slopes[batch.other[k]];
  const auto evaluate = [&](std::size_t k) {
    const PairTerm term =
        PairTables::term(tables.r[k], {r_times_phi.value[k], r_times_phi.slope[k]},
                         of_first[k] * at_first.slope[k], of_second[k] * at_second.slope[k]);
    batch.set_term(k, term);
  };
#pragma omp simd
  for (std::size_t k = 0; k < size; ++k) evaluate(k);
}

}  // namespace

void PairTables::evaluate_batch(const ForceJob& job, const PairLaunch& launch, PairBatch& batch) {
  with_vectors(vector_width(), [&]<std::size_t width>() { evaluate_forces<width>(job, launch, batch); });
}

void embed_on_cpu(Device& device, ForceJob job, const PairLaunch& pairs, const Embedding& embedding) {
  if (!job.begin()) return;
  device.launching("eam densities");
  static_assert(sizeof(DensitySum) <= 16);
  const Chunks& chunks = pairs.list.chunks;
  const DensitySums sums(device.team(), chunks, static_cast<DensitySum*>(pairs.scratch));
  device.team().for_tasks(chunks.count(), [&](std::uint32_t chunk) {
    sums.clear(chunk);
    for (cpu::PairReader reader(job, pairs, sizeof(Entry<PairTables>), chunks[chunk]); reader.next();)
      with_vectors(vector_width(),
                   [&]<std::size_t width>() { add_densities<width>(job, pairs, reader.batch, sums, chunk); });
  });
  device.team().for_tasks(chunks.count(), [&](std::uint32_t chunk) {
    sums.collect(chunk, [](DensitySum& to, const DensitySum& more) { to.add(more); });
    for (std::uint32_t slot = chunks[chunk].begin; slot < chunks[chunk].end; ++slot)
      embedding.embed(job, slot, sums[slot]);
  });
  device.launched();
}

}  // namespace perdure::engine::eam
