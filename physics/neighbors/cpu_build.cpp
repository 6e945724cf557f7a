#include <algorithm>

#include "physics/neighbors/build_job.hpp"
#include "runtime/device/simd_operations.hpp"
#include "runtime/device/threads.hpp"

namespace perdure::engine {
namespace {

// Lists the neighbours of a few particles of one column, which share their candidates.
template <std::size_t width>
class ClusterBuilder {
 public:
  static constexpr std::uint32_t size_max = 8;

  explicit ClusterBuilder(const BuildJob& job)
      : job_(job),
        metric_(job.particles.geometry->to_length),
        is_tilted_(job.particles.geometry->box.is_tilted()),
        positions_(job.particles.positions) {}

  // Returns the most neighbours that one of them has.
  std::uint32_t build(SlotRange cluster) {
    cluster_ = cluster;
    std::fill_n(found_, size_max, 0);
    const auto [lowest, highest] =
        std::minmax_element(positions_ + cluster.begin, positions_ + cluster.end,
                            [](const PositionType& a, const PositionType& b) { return a.x < b.x; });
    for (int range = 0; range < Grid::ranges; ++range) {
      gather(job_.cells.candidates(range, *lowest, lowest->x, highest->x));
    }
    test_candidates();

    for (std::uint32_t slot = cluster.begin; slot < cluster.end; ++slot) {
      std::uint32_t kept = std::min(found_[slot - cluster.begin], job_.list.capacity);
      for (; kept % NeighborView::quad != 0; ++kept) job_.list.at(slot, kept) = slot;
      job_.list.counts[slot] = kept;
      job_.particles.positions_at_build[slot] = positions_[slot];
    }
    return *std::max_element(found_, found_ + size_max);
  }

 private:
  static constexpr std::uint32_t held_max = 1024;

  void gather(SlotRange range) {
    while (range.begin < range.end) {
      const std::uint32_t taken = std::min(range.end - range.begin, held_max - held_);
      const PositionType* from = positions_ + range.begin;
      const std::size_t at = held_;
#pragma omp simd
      for (std::size_t k = 0; k < taken; ++k) {
        x_[at + k] = from[k].x;
        y_[at + k] = from[k].y;
        z_[at + k] = from[k].z;
        slots_[at + k] = range.begin + static_cast<std::uint32_t>(k);
      }
      held_ += taken;
      range.begin += taken;
      if (held_ == held_max) test_candidates();
    }
  }

  void test_candidates() {
    for (std::uint32_t slot = cluster_.begin; slot < cluster_.end; ++slot) {
      const std::uint32_t count = is_tilted_ ? select_near<true>(slot) : select_near<false>(slot);
      std::uint32_t& found = found_[slot - cluster_.begin];
      const std::uint32_t capacity = job_.list.capacity;
      if (found < capacity) std::copy_n(near_, std::min(count, capacity - found), &job_.list.at(slot, found));
      found += count;
    }
    held_ = 0;
  }

  // Puts the slot's neighbours among the candidates into near_, and counts them.
  template <bool tilted>
  std::uint32_t select_near(std::uint32_t slot) {
    const PositionType position = positions_[slot];
    const Metric metric = metric_;
    const float radius2 = job_.radius * job_.radius;
    const std::size_t held = held_;
    std::fill_n(slots_ + held, width, slot);  // so that the lanes past the end are not near
    std::uint32_t count = 0;
    for (std::size_t first = 0; first < held; first += width) {
      alignas(4 * width) std::int32_t is_near[width];
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) {
        const bool is_within = distance2<tilted>(metric, position, first + k) < radius2;
        is_near[k] = -(static_cast<int>(is_within) & static_cast<int>(slots_[first + k] != slot));
      }
      count += simd::keep_marked(slots_ + first, is_near, near_ + count);
    }
    return count;
  }

  template <bool tilted>
  float distance2(const Metric& metric, const PositionType& position, std::size_t k) const {
    const Vec3 d = metric.separation<tilted>(position, {x_[k], y_[k], z_[k]});
    return dot(d, d);
  }

  const BuildJob& job_;
  Metric metric_;
  bool is_tilted_;
  const PositionType* positions_;
  SlotRange cluster_;
  std::uint32_t found_[size_max]{};
  std::uint32_t held_ = 0;
  alignas(4 * width) std::uint32_t x_[held_max]{}, y_[held_max]{}, z_[held_max]{};
  alignas(4 * width) std::uint32_t slots_[held_max + width]{}, near_[held_max + width]{};
};

template <std::size_t width>
void build_range(const BuildJob& job, std::uint32_t begin, std::uint32_t end) {
  ClusterBuilder<width> builder(job);
  std::uint32_t most = 0;
  while (begin < end) {
    const std::uint32_t column = job.cells.grid.column(job.particles.positions[begin]);
    const std::uint32_t column_end = job.cells.starts[std::size_t{column + 1} * job.cells.grid.bins];
    const SlotRange cluster{begin, std::min({begin + builder.size_max, end, column_end})};
    most = std::max(most, builder.build(cluster));
    begin = cluster.end;
  }
  job.report_peak(most);
}

}  // namespace

void build_on_cpu(Device& device, const BuildJob& job) {
  device.launching("build neighbours");
  for_ranges(device.threads(), job.particles.count, [&job](std::uint32_t begin, std::uint32_t end) {
    with_vectors(vector_width(), [&]<std::size_t width>() { build_range<width>(job, begin, end); });
  });
  device.launched();
}

}  // namespace perdure::engine
