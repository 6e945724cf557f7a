#include <algorithm>

#include "physics/neighbors/build_job.hpp"
#include "runtime/device/simd_operations.hpp"

namespace perdure::engine {
namespace {

// Lists the neighbours of a few particles of one column, which share their candidates.
template <std::size_t width>
class ClusterBuilder {
 public:
  static constexpr std::uint32_t size_max = 12;

  explicit ClusterBuilder(const BuildJob& job)
      : job_(job), metric_(job.particles.geometry->to_listed), positions_(job.particles.positions) {}

  // The slots are of one class.
  void build(SlotRange slots) {
    slots_ = slots;
    bounds_ = Bounds::of(positions_[slots.begin]);
    for (std::uint32_t slot = slots.begin; slot < slots.end; ++slot) {
      for (int axis = 0; axis < 3; ++axis) {
        bounds_.low[axis] = std::min(bounds_.low[axis], positions_[slot][axis]);
        bounds_.high[axis] = std::max(bounds_.high[axis], positions_[slot][axis]);
      }
      job_.particles.positions_at_build[slot] = positions_[slot];
    }

    std::fill_n(found_, size_max, 0);
    const auto is_inner = [&](Vector3<std::uint32_t> corner) {
      return job_.inner.contains({corner.x, corner.y, corner.z});
    };
    if (!is_inner(bounds_.low) || !is_inner(bounds_.high)) search<Part::ghosts>(job_.list.half_counts);
    search<Part::first_half>(job_.list.half_counts);
    search<Part::rest>(job_.list.counts);
    for (std::uint32_t slot = slots.begin; slot < slots.end; ++slot) {
      const std::uint32_t count = job_.list.counts[slot], padded = count + NeighborView::spare;
      const std::uint32_t end =
          slot + 1 == job_.particles.count ? padded : std::min(padded, job_.list.room_of(slot));
      std::fill(job_.list.row(slot) + count, job_.list.row(slot) + end, slot);
      job_.report_peak(slot, found_[slot - slots.begin]);
    }
  }

 private:
  static constexpr std::uint32_t held_max = 1024;

  // Of a row: see NeighborView::half_counts. Ghosts have no rows, so they belong to the first half.
  enum class Part { ghosts, first_half, rest };

  template <Part part>
  void search(std::uint32_t* counts) {
    constexpr bool first_half = part == Part::first_half;
    // The slots that may be in this half of some row.
    const std::int64_t period = job_.list.chunks.period(), reach = job_.list.chunks.reach,
                       own_begin = slots_.begin, own_end = slots_.end;
    const std::int64_t low = first_half ? own_begin - period : std::max(own_begin - reach, own_end - period);
    const std::int64_t high = first_half ? std::min(own_end - 1 - reach, own_begin) : own_end;

    const float* cutoffs = job_.cutoffs.of[job_.cells.class_of(positions_[slots_.begin])];
    for (std::uint32_t other = 0; other < job_.cells.classes; ++other) {
      if (cutoffs[other] == 0) continue;
      const float radius = job_.radius_for(cutoffs[other]);
      const Vector3<std::uint32_t> reach = job_.particles.geometry->reach(radius);
      const Cluster cluster(bounds_, metric_, radius, reach);
      const Candidates candidates = job_.cells.of(other, part == Part::ghosts).near(bounds_, reach);
      for (std::uint32_t index = 0; index < candidates.size(); ++index) {
        const SlotRange range = candidates[index];
        if (part == Part::ghosts) {
          gather<part>(cluster, range.begin, range.end);
          continue;
        }
        for (const std::int64_t shift : {std::int64_t{0}, period}) {
          const auto within = [&](std::int64_t slot) {
            return static_cast<std::uint32_t>(std::clamp<std::int64_t>(slot + shift, range.begin, range.end));
          };
          gather<part>(cluster, within(low), within(high));
        }
      }
      test_candidates<part>(cluster);
    }
    for (std::uint32_t slot = slots_.begin; slot < slots_.end; ++slot)
      counts[slot] = std::min(found_[slot - slots_.begin], job_.list.room_of(slot));
  }

  template <Part part>
  void gather(const Cluster& cluster, std::uint32_t begin, std::uint32_t end) {
    while (begin < end) {
      const std::uint32_t taken = std::min(end - begin, held_max - held_);
      const PositionType* from = positions_ + begin;
      const std::size_t at = held_;
#pragma omp simd
      for (std::size_t k = 0; k < taken; ++k) {
        words_[0][at + k] = from[k].x, words_[1][at + k] = from[k].y, words_[2][at + k] = from[k].z;
        others_[at + k] = begin + static_cast<std::uint32_t>(k);
      }
      held_ += taken;
      begin += taken;
      if (held_ == held_max) test_candidates<part>(cluster);
    }
  }

  // Drops the candidates that are out of the cluster's reach.
  void keep_within_reach(const Cluster cluster) {
    const Metric metric = metric_;
    const std::size_t held = held_;
    for (std::size_t first = 0; first < held; first += width) {
      alignas(4 * width) std::int32_t keeps[width];
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k)
        keeps[k] = -static_cast<int>(to_place(cluster, metric, first + k));
      bits_[first / width] = simd::bits_of(keeps) & ((1U << std::min(held - first, width)) - 1);
    }
    std::uint32_t kept = 0;
    for (std::size_t first = 0; first < held; first += width) {
      const simd::Selection<width> selection(bits_[first / width]);
      for (auto& words : words_) selection.copy(words + first, words + kept);
      selection.copy(others_ + first, others_ + kept);
      kept += selection.count();
    }
    held_ = kept;
  }

  // Replaces a position by its place from the centre, and that place's square. False if it is out of reach.
  bool to_place(const Cluster& cluster, const Metric& metric, std::size_t k) {
    const Vec3 place = metric.separation({words_[0][k], words_[1][k], words_[2][k]}, cluster.centre);
    words_[0][k] = math::bit_cast<std::uint32_t>(place.x);
    words_[1][k] = math::bit_cast<std::uint32_t>(place.y);
    words_[2][k] = math::bit_cast<std::uint32_t>(place.z);
    words_[3][k] = math::bit_cast<std::uint32_t>(dot(place, place));
    return cluster.may_reach(place);
  }

  template <Part part>
  void test_candidates(const Cluster& cluster) {
    if (held_ == 0) return;
    if (cluster.is_compact) keep_within_reach(cluster);
    for (std::uint32_t slot = slots_.begin; slot < slots_.end; ++slot) {
      const PositionType position = positions_[slot];
      const Cluster::Member member = cluster.member_at(metric_.separation(position, cluster.centre));
      const auto from_centre = [this, member](std::size_t k) {
        const auto held = [&](int word) { return math::bit_cast<float>(words_[word][k]); };
        return member.excess(held(0), held(1), held(2), held(3));
      };
      const auto from_positions = [this, position, metric = metric_,
                                   radius2 = cluster.radius2](std::size_t k) {
        const Vec3 apart = metric.separation(position, {words_[0][k], words_[1][k], words_[2][k]});
        return dot(apart, apart) - radius2;
      };
      const std::uint32_t count =
          cluster.is_compact ? select_near<part>(slot, from_centre) : select_near<part>(slot, from_positions);
      std::uint32_t& found = found_[slot - slots_.begin];
      const std::uint32_t room = job_.list.room_of(slot);
      if (found < room) std::copy_n(near_, std::min(count, room - found), job_.list.row(slot) + found);
      found += count;
    }
    held_ = 0;
  }

  // Puts the slot's neighbours among the candidates into near_, and counts them.
  template <Part part, class Excess>
  std::uint32_t select_near(std::uint32_t slot, const Excess& excess) {
    const std::size_t held = held_;
    const Chunks chunks = job_.list.chunks;
    for (std::size_t first = 0; first < held; first += width) {
      alignas(4 * width) std::int32_t is_near[width];
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) {
        const std::uint32_t back = chunks.distance(others_[first + k], slot);
        is_near[k] =
            -(static_cast<int>(excess(first + k) < 0) &
              static_cast<int>(part == Part::ghosts ||
                               (part == Part::first_half ? back > chunks.reach : back - 1 < chunks.reach)));
      }
      bits_[first / width] = simd::bits_of(is_near);
    }
    if (held % width != 0) bits_[held / width] &= (1U << held % width) - 1;
    // A loop apart, so that no load waits to learn where a store goes.
    std::uint32_t count = 0;
    for (std::size_t first = 0; first < held; first += width) {
      const simd::Selection<width> near(bits_[first / width]);
      near.copy(others_ + first, near_ + count);
      count += near.count();
    }
    return count;
  }

  const BuildJob& job_;
  Metric metric_;
  const PositionType* positions_;
  SlotRange slots_;
  Bounds bounds_;
  std::uint32_t found_[size_max]{};
  std::uint32_t held_ = 0, bits_[held_max / width]{};
  alignas(4 * width) std::uint32_t words_[4][held_max + width]{};
  alignas(4 * width) std::uint32_t others_[held_max + width]{}, near_[held_max + width]{};
};

template <std::size_t width>
void build_range(const BuildJob& job, std::uint32_t begin, std::uint32_t end) {
  ClusterBuilder<width> builder(job);
  while (begin < end) {
    const PositionType& first = job.particles.positions[begin];
    const Cells cells = job.cells.holding(first);
    const std::uint32_t column_end =
        cells.starts[std::size_t{cells.grid.column(first) + 1} * cells.grid.bins];
    // Large particles lie far apart, with many small ones between them.
    const std::uint32_t size = job.cells.class_of(first) + 1 < job.cells.classes ? 1 : builder.size_max;
    const SlotRange slots{begin, std::min({begin + size, end, column_end})};
    builder.build(slots);
    begin = slots.end;
  }
}

}  // namespace

void build_on_cpu(Device& device, const BuildJob& job) {
  device.launching("build neighbours");
  device.team().for_ranges(job.particles.count, [&job](std::uint32_t begin, std::uint32_t end) {
    with_vectors(vector_width(), [&]<std::size_t width>() { build_range<width>(job, begin, end); });
  });
  device.launched();
}

}  // namespace perdure::engine
