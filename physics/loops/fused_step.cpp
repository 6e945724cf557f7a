#include "physics/loops/fused_step.hpp"

namespace perdure::engine {

void FusedStep::move_range(const ForceJob& first, std::uint32_t step, std::uint32_t begin,
                           std::uint32_t end) const {
  // Copies, which no store can alias.
  const FusedStep fused = *this;
  const ForceJob job = first;
  for (std::uint32_t slot = begin; slot < end; ++slot)
    fused.move(job, step, slot, job.particles.forces[slot]);
}

}  // namespace perdure::engine
