#pragma once

#include "physics/loops/chunk_array.hpp"
#include "physics/loops/pair_totals.hpp"

namespace perdure::engine::cpu {

// The first pass over half rows. It rounds each pair's force once, and adds it to both particles; integers
// add up to what each would have got from its own row.
class ChunkSums {
 public:
  ChunkSums(const ThreadTeam& team, const PairLaunch& launch, bool by_cutoff, Measure measure);

  void clear(std::uint32_t chunk) const;
  void add(std::uint32_t chunk, const PairBatch& batch) const;
  // Once all chunks have added their batches, and before any totals of this one are read.
  void collect(std::uint32_t chunk) const;

  template <Measure measure>
  Int32Totals totals(std::uint32_t slot) const {
    const ForceSums& sums = forces_[slot];
    Int32Totals totals{-sums.x, -sums.y, -sums.z,
                       PairTotals::Magnitudes::of_last_bits(sums.magnitude, launch_.magnitude_start)};
    if constexpr (measure == Measure::pressure) {
      const auto& [quanta, largest_bits] = pressures_[slot];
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

  template <bool by_cutoff>
  void round_forces(const PairBatch& batch, ForceSums* pairs) const;
  void add_forces(std::uint32_t chunk, const PairBatch& batch, const ForceSums* pairs) const;
  void add_pressures(std::uint32_t chunk, const PairBatch& batch) const;

  const PairLaunch& launch_;
  bool by_cutoff_, sums_pressure_;
  ChunkArray<ForceSums> forces_;
  ChunkArray<PressureSums> pressures_;
};

}  // namespace perdure::engine::cpu
