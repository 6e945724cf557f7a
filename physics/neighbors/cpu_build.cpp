#include <algorithm>
#include <bit>
#include <cstring>

#include "physics/neighbors/build_job.hpp"
#include "runtime/device/threads.hpp"

namespace perdure {
namespace {

// Lists the neighbours of a few particles of one column, which share their candidates.
class ClusterBuilder {
 public:
  static constexpr std::uint32_t size_max = 8;

  explicit ClusterBuilder(const BuildJob& job)
      : job_(job), metric_(job.particles.geometry->to_length), sites_(job.particles.sites) {}

  // Returns the most neighbours that one of them has.
  std::uint32_t build(SlotRange cluster) {
    cluster_ = cluster;
    std::fill_n(found_, size_max, 0);
    const auto [lowest, highest] = std::minmax_element(
        sites_ + cluster.begin, sites_ + cluster.end, [](const Site& a, const Site& b) { return a.x < b.x; });
    for (int range = 0; range < Grid::ranges; ++range) {
      gather(job_.grid.candidates(range, *lowest, lowest->x, highest->x, job_.cell_starts));
    }
    test_candidates();

    for (std::uint32_t slot = cluster.begin; slot < cluster.end; ++slot) {
      std::uint32_t kept = std::min(found_[slot - cluster.begin], job_.list.capacity);
      for (; kept % NeighborView::quad != 0; ++kept) job_.list.at(slot, kept) = slot;
      job_.list.counts[slot] = kept;
      job_.particles.sites_at_build[slot] = sites_[slot];
    }
    return *std::max_element(found_, found_ + size_max);
  }

 private:
  static constexpr std::uint32_t held_max = 1024;

  void gather(SlotRange range) {
    while (range.begin < range.end) {
      const std::uint32_t taken = std::min(range.end - range.begin, held_max - held_);
      const Site* from = sites_ + range.begin;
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
      std::uint32_t found = found_[slot - cluster_.begin];
      const std::uint32_t capacity = job_.list.capacity;
      std::uint32_t* row = &job_.list.at(slot, 0);
      for (std::uint32_t first = 0; first < held_; first += 64) {
        std::uint64_t near = near_bits(slot, first);
        if (held_ - first < 64) near &= (std::uint64_t{1} << (held_ - first)) - 1;
        for (; near != 0; near &= near - 1, ++found) {
          if (found < capacity) row[found] = slots_[first + std::countr_zero(near)];
        }
      }
      found_[slot - cluster_.begin] = found;
    }
    held_ = 0;
  }

  // A bit for each of 64 candidates.
  std::uint64_t near_bits(std::uint32_t slot, std::size_t first) const {
    const Site site = sites_[slot];
    const Metric metric = metric_;
    const float radius2 = job_.radius * job_.radius;
    alignas(32) std::uint8_t near[64];
    for (std::size_t k = 0; k < 64; ++k) {
      const Vec3 d = metric.separation(site, {x_[first + k], y_[first + k], z_[first + k]});
      near[k] = static_cast<std::uint8_t>(static_cast<int>(dot(d, d) < radius2) &
                                          static_cast<int>(slots_[first + k] != slot));
    }
    std::uint64_t bits = 0;
    for (int byte = 0; byte < 64; byte += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, near + byte, 8);
      bits |= (eight * 0x0102040810204080 >> 56) << byte;  // the product gathers the eight low bits
    }
    return bits;
  }

  const BuildJob& job_;
  Metric metric_;
  const Site* sites_;
  SlotRange cluster_;
  std::uint32_t found_[size_max]{};
  std::uint32_t held_ = 0;
  alignas(32) std::uint32_t x_[held_max]{}, y_[held_max]{}, z_[held_max]{}, slots_[held_max]{};
};

}  // namespace

void build_on_cpu(Device& device, const BuildJob& job) {
  device.launching("build neighbours");
  for_ranges(device.threads(), job.particles.count, [&job](std::uint32_t begin, std::uint32_t end) {
    ClusterBuilder builder(job);
    std::uint32_t most = 0;
    while (begin < end) {
      const std::uint32_t column = job.grid.column(job.particles.sites[begin]);
      const std::uint32_t column_end = job.cell_starts[std::size_t{column + 1} * job.grid.bins];
      const SlotRange cluster{begin, std::min({begin + ClusterBuilder::size_max, end, column_end})};
      most = std::max(most, builder.build(cluster));
      begin = cluster.end;
    }
    job.report_peak(most);
  });
  device.launched();
}

}  // namespace perdure
