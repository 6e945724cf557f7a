#include "physics/neighbors/neighbor_list.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

// Leaves each particle's place within its cell in the list's counts, which are free until the build.
struct CountCells {
  BuildJob job;

  HD void operator()(std::uint32_t slot) const {
    const PositionType position = job.particles.positions[slot];
    job.list.counts[slot] = job.cells.holding(position).add(position);
    if (slot != 0) return;
    // One thread also tells the geometry of the new list, which saves a launch.
    Geometry& geometry = *job.particles.geometry;
    geometry.list_radius = job.radius_for(static_cast<float>(geometry.cutoff));
    geometry.lengths_at_build = geometry.box.lengths;
    geometry.update_max_displacement();
  }
};

struct ApplyBondedRules {
  // Partners that one reading of a row looks for. Fixed indices keep them in registers.
  static constexpr std::uint32_t at_once = 8, absent = ~0U;

  BuildJob job;
  const std::uint32_t* starts;
  const std::uint32_t* partners;
  BondedRules rules;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = job.particles.tags[slot].id_index, end = starts[id_index + 1];
    std::uint32_t* row = job.list.row(slot);
    std::uint32_t marked = 0;
    for (std::uint32_t first = starts[id_index]; first < end; first += at_once) {
      std::uint32_t others[at_once], distances[at_once], places[at_once];
      for (std::uint32_t k = 0; k < at_once; ++k) {
        const std::uint32_t partner = partners[math::min(first + k, end - 1)];
        distances[k] = partner >> NeighborView::bond_distance_shift;
        others[k] = job.particles.slots[partner & NeighborView::slot_mask];
        places[k] = absent;
      }
      find(row, job.list.counts[slot], others, places);
      PERDURE_UNROLL
      for (std::uint32_t k = 0; k < at_once; ++k) {
        if (first + k >= end || places[k] == absent) continue;
        const Bonded rule = rules[distances[k] - 1];
        if (rule == Bonded::excluded) row[NeighborView::place(places[k])] = slot;
        if (rule != Bonded::marked) continue;
        const std::uint32_t place = move_to_front(row, places[k], marked++, places);
        row[NeighborView::place(place)] = others[k] | distances[k] << NeighborView::bond_distance_shift;
      }
    }
  }

  HD static void find(const std::uint32_t* row, std::uint32_t count, const std::uint32_t (&others)[at_once],
                      std::uint32_t (&places)[at_once]) {
    const auto compare = [&](std::uint32_t entry, std::uint32_t place) {
      for (std::uint32_t k = 0; k < at_once; ++k) places[k] = entry == others[k] ? place : places[k];
    };
#ifdef __CUDA_ARCH__
#pragma unroll 8
    for (std::uint32_t place = 0; place < count; place += NeighborView::quad) {
      const uint4 quad = *reinterpret_cast<const uint4*>(row + NeighborView::place(place));
      compare(quad.x, place), compare(quad.y, place + 1), compare(quad.z, place + 2),
          compare(quad.w, place + 3);
    }
#else
    for (std::uint32_t place = 0; place < count; ++place) compare(row[place], place);
#endif
  }

  // Returns the entry's new place. The CPU's rows have an order of their own, which must stay.
  HD static std::uint32_t move_to_front([[maybe_unused]] std::uint32_t* row, std::uint32_t place,
                                        [[maybe_unused]] std::uint32_t front,
                                        [[maybe_unused]] std::uint32_t (&places)[at_once]) {
#ifdef __CUDA_ARCH__
    row[NeighborView::place(place)] = row[NeighborView::place(front)];
    for (std::uint32_t& other : places) other = other == front ? place : other;
    return front;
#else
    return place;
#endif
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
