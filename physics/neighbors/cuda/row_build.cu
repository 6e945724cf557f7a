// A warp lists the neighbours of one particle. That is more work than in group_build.cu, but much sooner done
// where the particles are few, or their rows long.
#include "physics/neighbors/build_job.hpp"
#include "physics/neighbors/cuda/warp.cuh"

namespace perdure::engine {
namespace {

class RowBuilder {
 public:
  __device__ RowBuilder(const BuildJob& job, std::uint32_t slot)
      : job_(job),
        metric_(job.particles.geometry->to_listed),
        lane_(threadIdx.x % 32),
        slot_(slot),
        room_(job.list.room_of(slot)),
        position_(job.particles.positions[slot]),
        row_(job.list.row(slot)) {}

  __device__ __forceinline__ void run() {
    const float* cutoffs = job_.cutoffs.of[job_.cells.class_of(position_)];
    for (std::uint32_t k = 0; k < job_.searches(!job_.inner.contains(position_)); ++k) {
      if (cutoffs[job_.class_in(k)] == 0) continue;
      const float radius = job_.radius_for(cutoffs[job_.class_in(k)]);
      const Candidates candidates =
          job_.cells_of(k).near(Bounds::of(position_), job_.particles.geometry->reach(radius));
      for (std::uint32_t first = 0; first < candidates.size(); first += 32)
        search(first + lane_ < candidates.size() ? candidates[first + lane_] : SlotRange{}, radius * radius);
    }
    const std::uint32_t count = min(NeighborView::padded(found_), room_);
    if (found_ + lane_ < count) row_[NeighborView::place(found_ + lane_)] = slot_;
    if (lane_ != 0) return;
    job_.list.counts[slot_] = count;
    job_.particles.positions_at_build[slot_] = position_;
    job_.report_peak(slot_, found_);
  }

 private:
  static constexpr int loads_ahead = 4;

  // Each lane brings one range of candidates.
  __device__ __forceinline__ void search(SlotRange range, float radius2) {
    const gpu::JoinedRanges ranges(range);
    const std::uint32_t total = ranges.size();
    for (std::uint32_t first = 0; first < total; first += 32 * loads_ahead) {
      std::uint32_t others[loads_ahead];
      PositionType positions[loads_ahead];
#pragma unroll
      for (int k = 0; k < loads_ahead; ++k) {
        const std::uint32_t index = first + 32 * k + lane_;
        const std::uint32_t other = ranges[index];
        others[k] = index < total ? other : slot_;
        positions[k] = job_.particles.positions[others[k]];
      }
#pragma unroll
      for (int k = 0; k < loads_ahead; ++k) {
        const Vec3 apart = metric_.separation(position_, positions[k]);
        append(others[k], dot(apart, apart) < radius2 && others[k] != slot_);
      }
    }
  }

  __device__ __forceinline__ void append(std::uint32_t other, bool is_near) {
    const unsigned finders = __ballot_sync(~0U, is_near);
    const std::uint32_t k = found_ + __popc(finders & ((1U << lane_) - 1));
    if (is_near && k < room_) row_[NeighborView::place(k)] = other;
    found_ += __popc(finders);
  }

  const BuildJob& job_;
  const Metric metric_;
  const std::uint32_t lane_, slot_, room_;
  const PositionType position_;
  std::uint32_t* const row_;
  std::uint32_t found_ = 0;
};

struct BuildRows {
  static constexpr int block = 128, resident_blocks = 8;
  BuildJob job;
  std::uint32_t end;

  __device__ __forceinline__ void operator()() const {
    const std::uint32_t slot = blockIdx.x * (block / 32) + threadIdx.x / 32;
    if (slot < end) RowBuilder(job, slot).run();
  }
};

}  // namespace

void build_single_rows(Device& device, const BuildJob& job, std::uint32_t end) {
  launch(device, "build neighbours singly", std::uint64_t{32} * end, BuildRows{job, end});
}

}  // namespace perdure::engine
