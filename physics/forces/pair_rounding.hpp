#pragma once

#include "physics/loops/force_job.hpp"

namespace perdure::engine {

// How the first pass of one pair force rounds. It follows from statistics of the forces, taken at fixed
// steps, and is saved, since the last bits depend on it. A poor scale costs no precision: it only makes more
// particles take a second pass.
struct PairRounding {
  Real scale = 1;            // quanta in a unit of force
  Real neighbors = 256;      // how many exert a force on a particle; many while unknown
  Real reads_fine_bits = 1;  // 0 or 1; see PairLaunch. It is 1 until a stage's first statistics

  // The first step after this one at which statistics are taken.
  static std::int64_t next_update(std::int64_t step, std::int64_t stage_start);
  // Every so many particles are sampled.
  static std::uint32_t sample_interval(std::uint32_t particles);

  // From the statistics of the step just taken.
  void update(const PairLaunch::Statistics& statistics, std::uint32_t particles, const Box& box,
              double shortest_cutoff);
  // See Force::negligible_force.
  void apply_to(PairLaunch& launch, double longest_cutoff, bool has_one_type, double negligible_force) const;
};

}  // namespace perdure::engine
