#pragma once

#include "physics/neighbors/neighbor_view.hpp"
#include "physics/particles/grid.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine {

// Lists every pair within the radius, and may list a few beyond it. Also fills positions_at_build.
struct BuildJob {
  ParticleArrays particles;
  Grid grid;
  const std::uint32_t* cell_starts;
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

// The exclusive prefix sum of `counts`, which it leaves at zero.
struct ScanJob {
  std::uint32_t* counts;
  std::uint32_t* starts;
  std::uint32_t size;
  std::byte* scratch;

  static std::size_t scratch_bytes(std::size_t size) { return size / 16 + 16384; }
};

void scan(Device& device, const ScanJob& job);
void scan_on_gpu(Device& device, const ScanJob& job);

}  // namespace perdure::engine
