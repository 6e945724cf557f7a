// The CPU spreads and gathers a row of a particle's points at once.

#include <cstring>

#include "physics/mesh/splines.hpp"

namespace perdure::engine::mesh {
namespace {

constexpr int lanes = order_max;
using Row = Real __attribute__((vector_size(4 * lanes)));

// To the nearest integer, as round64 does, in a form that AVX2 has. Values stay below 2^51.
std::int64_t quanta_of(Real value) {
  constexpr double shift = 0x1.8p52;
  return math::bit_cast<std::int64_t>(double{value} + shift) - math::bit_cast<std::int64_t>(shift);
}

// Each thread fills its own planes, and so needs no atomics.
template <int order>
void spread_into_planes(const Job job, std::uint32_t begin, std::uint32_t end) {
  constexpr int width = order == 4 ? 4 : lanes;
  for (std::uint32_t slot = 0; slot < job.particles.count; ++slot) {
    const PositionType position = job.particles.positions[slot];
    const Real charge = job.particles.charge(slot);
    if (charge == 0) continue;
    if (job.slab_axis >= 0 && begin == 0) add_moments(job, position, charge);
    const std::uint32_t first = Spline<order>(job.z, position.z).first;
    const bool meets = (first < end && first + order > begin) || first + order > job.z.points + begin;
    if (!meets) continue;

    const Stencil<order> stencil(job, position);
    Real along_x[width]{};
    std::memcpy(along_x, stencil.x.values, sizeof(stencil.x.values));
    for (int k = 0; k < order; ++k) {
      if (stencil.z.point(job.z, k) - begin >= end - begin) continue;
      PERDURE_UNROLL
      for (int j = 0; j < order; ++j) {
        std::int64_t* row = job.charges + stencil.row(job, j, k);
        const Real share = stencil.row_charge(job.charge_scale * charge, j, k);
#pragma omp simd
        for (int i = 0; i < width; ++i) row[i] += quanta_of(share * along_x[i]);
      }
    }
  }
}

template <int order>
void gather_range(const Job job, std::uint32_t begin, std::uint32_t end) {
  const auto read = [&job](std::uint32_t row) {
    Row values;
    std::memcpy(&values, job.potential + row, sizeof(values));
    return values;
  };
  const auto fma = [](Real weight, Row values, Row sums) {
#pragma omp simd
    for (int i = 0; i < lanes; ++i) sums[i] = math::fma(weight, values[i], sums[i]);
    return sums;
  };
  for (std::uint32_t slot = begin; slot < end; ++slot) {
    const PositionType position = job.particles.positions[slot];
    const Real charge = job.particles.charge(slot);
    const Stencil<order> stencil(job, position);
    const auto columns = stencil.template column<Row>(job, read, fma);
    Vec3 gradient;
    for (int i = 0; i < order; ++i) {
      gradient += gradient_share(stencil.x.values[i], stencil.x.slopes[i], columns.value[i],
                                 columns.slope_y[i], columns.slope_z[i]);
    }
    job.particles.forces[slot] += mesh_force(job, position, charge, gradient);
  }
}

}  // namespace

void spread(Device& device, const Job& queued) {
#if PERDURE_CUDA
  if (device.is_gpu()) return spread_on_gpu(device, queued);
#endif
  Job job = queued;
  if (!job.begin()) return;
  device.launching("spread charges");
  const bool is_small = job.particles.count <= ThreadTeam::serial_count_max;
  const std::uint32_t tasks = is_small ? 1 : math::min<std::uint32_t>(device.team().size(), job.z.points);
  device.team().for_tasks(tasks, [&](std::uint32_t task) {
    with_order(job.order, [&]<int order>() {
      spread_into_planes<order>(job, job.z.points * task / tasks, job.z.points * (task + 1) / tasks);
    });
  });
  device.launched();
}

void gather(Device& device, const Job& queued) {
#if PERDURE_CUDA
  if (device.is_gpu()) return gather_on_gpu(device, queued);
#endif
  Job job = queued;
  if (!job.begin()) return;
  device.launching("gather mesh forces");
  device.team().for_ranges(job.particles.count, [&](std::uint32_t begin, std::uint32_t end) {
    with_order(job.order, [&]<int order>() { gather_range<order>(job, begin, end); });
  });
  device.launched();
}

}  // namespace perdure::engine::mesh
