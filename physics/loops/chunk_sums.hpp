#pragma once

#include "physics/loops/pair_batch.hpp"
#include "physics/loops/pair_totals.hpp"

namespace perdure::engine::cpu {

// The first pass over a chunk of slots. It rounds each pair's force once, and adds it to both particles;
// integers add up to what each would have got from its own row.
class ChunkSums {
 public:
  ChunkSums(const PairLaunch& launch, SlotRange chunk, bool is_only_chunk, bool distance_only,
            Measure measure);

  void add(const PairBatch& batch);

  // Once all batches are added.
  template <Measure measure>
  Int32Totals totals(std::uint32_t slot) const {
    const ForceSums& sums = forces_[slot];
    Int32Totals totals{-sums.x, -sums.y, -sums.z,
                       static_cast<Real>(static_cast<std::int32_t>(sums.magnitude)) *
                           PairTotals::Magnitudes::last_bit(launch_.magnitude_start)};
    if constexpr (measure == Measure::pressure) {
      const auto& [quanta, largest_bits] = launch_.pressure_sums[slot];
      totals.virial = {{quanta[0], quanta[1], quanta[2]}, largest_bits[0]};
      totals.energy = {{quanta[3]}, largest_bits[1]};
    }
    return totals;
  }

 private:
  struct alignas(16) ForceSums {
    std::uint32_t x, y, z;    // for a particle, minus the force on it
    std::uint32_t magnitude;  // see Magnitudes::in_last_bits
  };

  template <bool distance_only>
  void round_forces(const PairBatch& batch, ForceSums* pairs) const;
  template <bool is_only_chunk>
  void add_forces(const PairBatch& batch, const ForceSums* pairs);
  void add_pressures(const PairBatch& batch);

  const PairLaunch& launch_;
  SlotRange chunk_;
  bool is_only_chunk_, distance_only_, sums_pressure_;
  ForceSums* forces_;
};

}  // namespace perdure::engine::cpu
