#pragma once

#include "physics/neighbors/neighbor_view.hpp"
#include "physics/particles/cell_list.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine {

// One build of the neighbour list. It lists every pair within the radius, and may list a few beyond it. Also
// fills positions_at_build.
struct BuildJob {
  ParticleArrays particles;
  Cells cells;
  NeighborView list;
  float radius;
  Status* status;

  // `most` may exceed the capacity; such a list is cut short, and nothing made with it is published.
  HD void report_peak(std::uint32_t most) const {
    atomic_max(&status->neighbors_peak, most);
    if (most > list.capacity) atomic_max(&status->outgrown, most);
  }
};

void build_on_cpu(Device& device, const BuildJob& job);
void build_on_gpu(Device& device, const BuildJob& job);

}  // namespace perdure::engine
