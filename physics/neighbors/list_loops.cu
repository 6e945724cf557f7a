#include "physics/neighbors/neighbor_list.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

// Leaves each particle's place within its cell in the list's counts, which are free until the build.
struct CountCells {
  BuildJob job;

  HD void operator()(std::uint32_t slot) const {
    job.list.counts[slot] = job.cells.add(job.particles.positions[slot]);
    if (slot != 0) return;
    // One thread also marks the list as new, which saves a launch.
    Geometry& geometry = *job.particles.geometry;
    geometry.list_radius = job.radius;
    geometry.lengths_at_build = geometry.box.lengths;
    geometry.update_max_displacement();
    job.status->stale = 0;
    job.status->neighbors_peak = 0;
  }
};

struct ApplyBondedRules {
  BuildJob job;
  const std::uint32_t* starts;
  const std::uint32_t* partners;
  BondedRules rules;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = job.particles.tags[slot].id_index;
    for (std::uint32_t next = starts[id_index]; next < starts[id_index + 1]; ++next) {
      const std::uint32_t distance = partners[next] >> NeighborView::bond_distance_shift;
      const Bonded rule = rules[distance - 1];
      if (rule == Bonded::listed) continue;
      const std::uint32_t other = job.particles.slots[partners[next] & NeighborView::slot_mask];
      for (std::uint32_t k = 0; k < job.list.counts[slot]; ++k) {
        std::uint32_t& entry = job.list.at(slot, k);
        if (entry == other)
          entry = rule == Bonded::excluded ? slot : other | distance << NeighborView::bond_distance_shift;
      }
    }
  }
};

}  // namespace

void count_cells(Device& device, const BuildJob& job) {
  for_each(device, "count cells", job.particles.count, CountCells{job});
}

void apply_bonded_rules(Device& device, const BuildJob& job, const std::uint32_t* starts,
                        const std::uint32_t* partners, BondedRules rules) {
  for_each(device, "weigh bonded pairs", job.particles.count, ApplyBondedRules{job, starts, partners, rules});
}

}  // namespace perdure::engine
