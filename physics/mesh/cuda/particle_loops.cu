// On a GPU a particle has a thread for each of its points along x, so that they touch memory side by side.

#include "physics/mesh/splines.hpp"
#include "runtime/device/launch.hpp"

namespace perdure::engine::mesh {
namespace {

template <int order, int block>
struct ThreadPlace {
  static constexpr std::uint32_t per_warp = 32 / order;

  static std::uint64_t threads_for(const Job& job) {
    return std::uint64_t{(job.particles.count + per_warp - 1) / per_warp} * 32;
  }

  __device__ explicit ThreadPlace(const Job& job)
      : column(threadIdx.x % 32 % order),
        slot((blockIdx.x * (block / 32) + threadIdx.x / 32) * per_warp + threadIdx.x % 32 / order) {
    exists = threadIdx.x % 32 < per_warp * order && slot < job.particles.count;
    position = job.particles.positions[exists ? slot : 0];
    charge = exists ? job.particles.charge(slot) : 0;
  }

  // A variable index would move the array into memory.
  __device__ Real own(const Real (&values)[order]) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < order; ++i) bits |= column == i ? __float_as_uint(values[i]) : 0;
    return __uint_as_float(bits);
  }

  std::uint32_t column, slot;
  bool exists;
  PositionType position;
  Real charge;
};

template <int order>
struct Spread {
  static constexpr int block = 128, resident_blocks = order <= 5 ? 10 : 6;
  using Place = ThreadPlace<order, block>;

  Job job;

  __device__ __forceinline__ void operator()() const {
    const Place place(job);
    if (!Moment(job).begin() || place.charge == 0) return;
    if (job.slab_axis >= 0 && place.column == 0) add_moments(job, place.position, place.charge);
    const Stencil<order> stencil(job, place.position);
    const Real along_x = place.own(stencil.x.values);
#pragma unroll
    for (int k = 0; k < order; ++k) {
#pragma unroll
      for (int j = 0; j < order; ++j) {
        atomic_add(job.charges + (stencil.row(job, j, k) + place.column),
                   round64(stencil.row_charge(job.charge_scale * place.charge, j, k) * along_x));
      }
    }
  }
};

template <int order>
struct Gather {
  static constexpr int block = 128, resident_blocks = order <= 5 ? 10 : 6;
  using Place = ThreadPlace<order, block>;

  Job job;

  __device__ bool starts_early() const { return job.kept_forces == nullptr; }

  __device__ __forceinline__ void operator()() const {
    const Place place(job);
    if (!Moment(job).begin()) return;
    const Stencil<order> stencil(job, place.position);
    const auto column = stencil.template column<Real>(
        job, [&](std::uint32_t row) { return job.potential[row + place.column]; },
        [](Real a, Real b, Real c) { return math::fma(a, b, c); });
    const Vec3 share = gradient_share(place.own(stencil.x.values), place.own(stencil.x.slopes), column.value,
                                      column.slope_y, column.slope_z);
    Vec3 gradient;
#pragma unroll
    for (int i = 0; i < order; ++i) {
      gradient += Vec3{__shfl_down_sync(~0U, share.x, i), __shfl_down_sync(~0U, share.y, i),
                       __shfl_down_sync(~0U, share.z, i)};
    }
    if (place.column != 0 || !place.exists) return;
    const Vec3d force = mesh_force(job, place.position, place.charge, gradient);
    if (job.kept_forces != nullptr) {
      job.kept_forces[place.slot] = force;
      return;
    }
    await_earlier_launches();
    job.particles.forces[place.slot] += force;
  }
};

}  // namespace

void spread_on_gpu(Device& device, const Job& job) {
  with_order(job.order, [&]<int order>() {
    launch(device, "spread charges", Spread<order>::Place::threads_for(job), Spread<order>{job});
  });
}

void gather_on_gpu(Device& device, const Job& job) {
  with_order(job.order, [&]<int order>() {
    launch(device, "gather mesh forces", Gather<order>::Place::threads_for(job), Gather<order>{job});
  });
}

}  // namespace perdure::engine::mesh
