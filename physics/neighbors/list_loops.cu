#include <algorithm>

#include "physics/neighbors/neighbor_list.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

// Leaves each particle's place within its cell in the list's counts, which are free until the build.
struct CountCells {
  BuildJob job;

  HD void operator()(std::uint32_t slot) const {
    if (slot < job.particles.visible) {
      const PositionType position = job.particles.positions[slot];
      job.list.counts[slot] = job.cells.holding(position, slot >= job.particles.count).add(position);
    }
    if (slot != 0) return;
    // One thread also tells the geometry of the new list, which saves a launch.
    Geometry& geometry = *job.particles.geometry;
    geometry.list_radius = job.radius_for(static_cast<float>(geometry.cutoff));
    geometry.lengths_at_build = geometry.box.lengths;
    geometry.list_has_images = job.list.has_images;
    geometry.to_listed = geometry.to_length;
    geometry.update_max_displacement();
  }
};

// In a tilted cell, wrapping the fractions finds the nearest image only within half a width. Distances across
// the edges that are too short for that are the same for all images, and never longer than the true ones.
struct IgnoreShortEdges {
  Geometry* geometry;

  HD void operator()(std::uint32_t /*thread*/) const {
    const Box& box = geometry->box;
    const Metric m = geometry->to_length;
    Vec3d edges[3]{{m.xx, 0, 0}, {m.xy, m.yy, 0}, {m.xz, m.yz, m.zz}};
    // Takes an edge's direction out of all the edges, and returns how much of it each had.
    const auto take_out = [&edges](int axis) {
      Vec3 parts;
      if (dot(edges[axis], edges[axis]) == 0) return parts;
      const Vec3d direction = edges[axis] / norm(edges[axis]);
      for (int other = 0; other < 3; ++other) {
        const double part = dot(direction, edges[other]);
        edges[other] -= part * direction;
        parts[other] = static_cast<float>(part);
      }
      edges[axis] = {};
      return parts;
    };
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (box.periodic[axis] != 0 && box.widths()[axis] < 2.001 * geometry->list_radius) take_out(axis);
    }
    const Vec3 x = take_out(0), y = take_out(1), z = take_out(2);
    geometry->to_listed = {x.x, y.y, z.z, x.y, x.z, y.z};
  }
};

// Where no pair is marked, entries keep their places, and so several threads can share a long row.
struct StrikeExcluded {
  static constexpr std::uint32_t at_once = 4;

  BuildJob job;
  BondedPartners bonded;
  std::uint32_t sharers;

  HD void operator()(std::uint32_t thread) const {
    const std::uint32_t group = thread / NeighborView::group;
    const std::uint32_t slot = group / sharers * NeighborView::group + thread % NeighborView::group;
    if (slot >= job.particles.count) return;
    const std::uint32_t id_index = job.particles.tags[slot].id_index, end = bonded.starts[id_index + 1];
    for (std::uint32_t first = bonded.starts[id_index]; first < end; first += at_once) {
      std::uint32_t others[at_once];
      PERDURE_UNROLL
      for (std::uint32_t k = 0; k < at_once; ++k) {
        const std::uint32_t partner = bonded.partners[math::min(first + k, end - 1)];
        const std::uint32_t other = job.particles.slots[partner & NeighborView::slot_mask];
        others[k] = bonded.rule_for(partner) == Bonded::excluded ? other : ~0U;
      }
      strike(slot, group % sharers, [&others](std::uint32_t entry) {
        return (entry == others[0]) | (entry == others[1]) | (entry == others[2]) | (entry == others[3]);
      });
    }
  }

  template <class Test>
  HD void strike(std::uint32_t slot, [[maybe_unused]] std::uint32_t sharer, const Test& is_excluded) const {
    std::uint32_t* row = job.list.row(slot);
    const std::uint32_t count = job.list.counts[slot];
    const auto kept = [&](std::uint32_t entry) { return is_excluded(entry) ? slot : entry; };
#ifdef __CUDA_ARCH__
    constexpr std::uint32_t ahead = 4;
    const std::uint32_t stride = sharers * NeighborView::quad;
    for (std::uint32_t first = sharer * NeighborView::quad; first < count; first += ahead * stride) {
      uint4 *places[ahead], quads[ahead];
#pragma unroll
      for (std::uint32_t k = 0; k < ahead; ++k) {
        places[k] = reinterpret_cast<uint4*>(
            row + NeighborView::place(first + k * stride < count ? first + k * stride : first));
        quads[k] = *places[k];
      }
#pragma unroll
      for (std::uint32_t k = 0; k < ahead; ++k) {
        const uint4 quad = quads[k];
        if (is_excluded(quad.x) | is_excluded(quad.y) | is_excluded(quad.z) | is_excluded(quad.w))
          *places[k] = {kept(quad.x), kept(quad.y), kept(quad.z), kept(quad.w)};
      }
    }
#else
#pragma omp simd
    for (std::size_t place = 0; place < count; ++place) row[place] = kept(row[place]);
#endif
  }
};

struct ApplyBondedRules {
  // Partners that one reading of a row looks for. Fixed indices keep them in registers.
  static constexpr std::uint32_t at_once = 8, absent = ~0U;

  BuildJob job;
  BondedPartners bonded;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = job.particles.tags[slot].id_index, end = bonded.starts[id_index + 1];
    std::uint32_t* row = job.list.row(slot);
    std::uint32_t marked = 0;
    for (std::uint32_t first = bonded.starts[id_index]; first < end; first += at_once) {
      std::uint32_t others[at_once], distances[at_once], places[at_once];
      for (std::uint32_t k = 0; k < at_once; ++k) {
        const std::uint32_t partner = bonded.partners[math::min(first + k, end - 1)];
        distances[k] = partner >> NeighborView::bond_distance_shift;
        others[k] = job.particles.slots[partner & NeighborView::slot_mask];
        places[k] = absent;
      }
      find(row, job.list.counts[slot], others, places);
      PERDURE_UNROLL
      for (std::uint32_t k = 0; k < at_once; ++k) {
        if (first + k >= end || places[k] == absent) continue;
        const Bonded rule = bonded.rule_at(distances[k]);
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
  for_each(device, "count cells", std::max(job.particles.visible, 1U), CountCells{job});
}

void ignore_short_edges(Device& device, Geometry* geometry) {
  for_each(device, "ignore short edges", 1, IgnoreShortEdges{geometry});
}

void apply_bonded_rules(Device& device, const BuildJob& job, const BondedPartners& bonded) {
  if (std::ranges::count(bonded.rules, Bonded::marked) == 0) {
    const std::uint32_t count = job.particles.count,
                        groups = (count + NeighborView::group - 1) / NeighborView::group;
    const std::uint32_t sharers = device.is_gpu() && count <= 200'000 && job.list.capacity > 256 ? 8 : 1;
    return for_each(device, "exclude bonded pairs", groups * sharers * NeighborView::group,
                    StrikeExcluded{job, bonded, sharers});
  }
  for_each(device, "weigh bonded pairs", job.particles.count, ApplyBondedRules{job, bonded});
}

}  // namespace perdure::engine
