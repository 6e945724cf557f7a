#pragma once

#include "physics/neighbors/bonded_partners.hpp"
#include "physics/neighbors/neighbor_view.hpp"
#include "physics/particles/particle_arrays.hpp"
#include "physics/particles/region.hpp"
#include "physics/particles/status.hpp"
#include "runtime/device/device.hpp"

namespace perdure::engine {

// The longest cutoff between each two classes of types.
struct ClassCutoffs {
  float of[CellsByClass::classes_max][CellsByClass::classes_max]{};
};

// One build of the neighbour list. It lists every pair within its radius, and may list a few beyond it. Also
// fills positions_at_build.
struct BuildJob {
  ParticleArrays particles;
  CellsByClass cells;
  ClassCutoffs cutoffs;
  float skin;
  NeighborView list;
  Status* status;
  Region inner;  // no ghost is within reach of it

  // A particle's searches go through the classes, and then maybe through those of the ghosts.
  HD std::uint32_t searches(bool may_see_ghosts) const {
    return cells.classes + (may_see_ghosts ? CellsByClass::classes_max : 0);
  }
  HD static std::uint32_t class_in(std::uint32_t search) { return search % CellsByClass::classes_max; }
  HD static bool is_of_ghosts(std::uint32_t search) { return search >= CellsByClass::classes_max; }
  HD Cells cells_of(std::uint32_t search) const { return cells.of(class_in(search), is_of_ghosts(search)); }

  // It follows from the box on the device, which the host may not know yet.
  HD float radius_for(float cutoff) const {
    const Geometry& geometry = *particles.geometry;
    // The list is made from the top 32 bits of the positions, and a force may read all of them.
    const float radius = cutoff + 4 * geometry.position_step + skin;
    // Beyond this, wrapping the fractions of a tilted box no longer finds the nearest image.
    const float most =
        geometry.box.is_tilted() && !list.has_images ? math::sqrt(geometry.max_cutoff2) : radius;
    return 1.000001f * math::min(radius, most);
  }

  // `found` may exceed the row's room; such a list is cut short, and nothing made with it is published.
  HD void report_peak(std::uint32_t slot, std::uint32_t found) const {
    const std::uint32_t width = list.width_of(slot), peak = (found + width - 1) / width;
    // The plain read spares nearly every call an atomic.
    if (peak <= load_relaxed(&status->neighbors_peak)) return;
    atomic_max(&status->neighbors_peak, peak);
    // A build that was queued before a blow-up became known must not hide it.
    if (peak > list.capacity && status->fault == Fault::none) atomic_max(&status->outgrown, peak);
  }
};

// Some particles near each other, which share their candidates for one radius.
struct Cluster {
  PositionType centre;
  Vec3 half_size;
  // Whether the nearest image of the centre is that of every member, and floats from it are precise enough.
  bool is_compact;
  float radius2;  // with room for their rounding

  HD Cluster(const Bounds& bounds, const Metric& metric, float radius, Vector3<std::uint32_t> reach) {
    const Vector3<std::uint32_t> halves = (bounds.high - bounds.low) / 2U, middle = bounds.low + halves;
    centre = {middle.x, middle.y, middle.z};
    const Metric spread{metric.xx,           metric.yy, metric.zz, math::abs(metric.xy), math::abs(metric.xz),
                        math::abs(metric.yz)};
    half_size = spread.apply(halves.as<float>() + Vec3{1, 1, 1});
    const float extent = norm(half_size) + radius;
    const Vector3<std::uint32_t> farthest = halves + reach;
    is_compact =
        math::max(farthest.x, math::max(farthest.y, farthest.z)) < 0x7FFFFF00 && extent < 30 * radius;
    radius2 = radius * radius + (is_compact ? 2e-6f * extent * extent : 0);
  }

  // The rest is for a compact one. Places are from its centre.
  HD bool may_reach(Vec3 place) const {
    const Vec3 gap{math::max(math::abs(place.x) - half_size.x, 0.f),
                   math::max(math::abs(place.y) - half_size.y, 0.f),
                   math::max(math::abs(place.z) - half_size.z, 0.f)};
    return dot(gap, gap) < radius2;
  }

  // |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, of which only three multiply-adds depend on both.
  struct Member {
    Vec3 factor;
    float offset;

    // Negative within the radius.
    HD float excess(float x, float y, float z, float norm2) const {
      return math::fma(factor.x, x, math::fma(factor.y, y, math::fma(factor.z, z, norm2))) + offset;
    }
  };
  HD Member member_at(Vec3 place) const { return {-2.f * place, dot(place, place) - radius2}; }
};

void build_on_cpu(Device& device, const BuildJob& job);
// The two ways in which a GPU builds rows: with a warp for each slot before `end`, or for each group of slots
// from `begin` on. The latter must all be of the last class.
void build_single_rows(Device& device, const BuildJob& job, std::uint32_t end);
void build_groups_of_rows(Device& device, const BuildJob& job, std::uint32_t begin, bool has_warps_to_spare);
// It leaves out the excluded and the marked pairs.
void build_tiles(Device& device, const BuildJob& job, const BondedPartners& bonded);

}  // namespace perdure::engine
