#pragma once

#include "physics/loops/force_job.hpp"

namespace perdure::engine {

// How the first pass of one pair force rounds. It follows from a census at fixed steps, and is saved, since
// the last bits depend on it. A poor scale costs no precision: it only makes more particles take a second
// pass.
struct PairRounding {
  Real scale = 1;            // quanta in a unit of force
  Real neighbors = 256;      // how many exert a force on a particle; many while unknown
  Real reads_fine_bits = 1;  // always in a stage's first evaluation

  // The first census after this step.
  static std::int64_t next_census(std::int64_t step, std::int64_t stage_start);
  // Every so many particles are in it.
  static std::uint32_t census_interval(std::uint32_t particles);

  void follow(const PairLaunch::Census& census, std::uint32_t particles, const Box& box,
              double shortest_cutoff);
  void apply_to(PairLaunch& launch, double longest_cutoff, bool has_one_type) const;
};

}  // namespace perdure::engine
