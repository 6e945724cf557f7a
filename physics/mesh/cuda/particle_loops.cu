// On a GPU a particle has a thread for each of its points along x, so that they touch memory side by side.

#include "physics/mesh/splines.hpp"
#include "physics/neighbors/cuda/warp.cuh"

namespace perdure::engine::mesh {
namespace {

template <int order, int block>
struct ThreadPlace {
  static constexpr std::uint32_t per_warp = 32 / order;

  static std::uint64_t threads_for(const Job& job) {
    return std::uint64_t{(job.particles.count - 1) / per_warp + 1} * 32;
  }

  __device__ explicit ThreadPlace(const Job& job)
      : column(threadIdx.x % 32 % order),
        slot((blockIdx.x * (block / 32) + threadIdx.x / 32) * per_warp + threadIdx.x % 32 / order) {
    exists = threadIdx.x % 32 < per_warp * order && slot < job.particles.count;
    position = job.particles.positions[min(slot, job.particles.count - 1)];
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

// The points that a block's particles reach. They lie close together, so the block adds up their charges in
// its own memory first, which leaves far fewer atomic additions to the mesh.
struct Patch {
  static constexpr std::uint32_t room = 8192, particles_max = 64;
  static_assert(particles_max * 0.3 * Job::usual_charge_max <
                0x1p31);  // no spline gives a point a larger share

  std::int32_t low[3], high[3];  // of the particles' first points, from that of the block's first particle
  std::int32_t quanta[room];
};

template <int order>
struct Spread {
  static constexpr int block = 256, resident_blocks = order <= 5 ? 5 : 3;
  using Place = ThreadPlace<order, block>;
  using Point = Vector3<std::int32_t>;
  static_assert(block / 32 * Place::per_warp <= Patch::particles_max);

  Job job;

  __device__ __forceinline__ void operator()() const {
    __shared__ Patch patch;
    const Place place(job);
    const Stencil<order> leader(job, job.particles.positions[blockIdx.x * (block / 32) * Place::per_warp]);
    if (!Moment(job).begin()) return;
    if (threadIdx.x < 3) patch.low[threadIdx.x] = patch.high[threadIdx.x] = 0;
    __syncthreads();

    if (job.slab_axis >= 0 && place.column == 0) add_moments(job, place.position, place.charge);
    const Stencil<order> stencil(job, place.position);
    const Point points = Vector3<std::uint32_t>{job.x.points, job.y.points, job.z.points}.as<std::int32_t>();
    Point own = first_of(stencil) - first_of(leader);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      own[axis] += 2 * own[axis] > points[axis]    ? -points[axis]
                   : 2 * own[axis] < -points[axis] ? points[axis]
                                                   : 0;
      const std::uint32_t raised = own[axis] + points_max;
      const std::int32_t low = gpu::warp_min(raised) - points_max, high = gpu::warp_max(raised) - points_max;
      if (threadIdx.x % 32 == 0) atomicMin(&patch.low[axis], low), atomicMax(&patch.high[axis], high);
    }
    __syncthreads();

    const Point low{patch.low[0], patch.low[1], patch.low[2]};
    const Point size = Point{patch.high[0] + order, patch.high[1] + order, patch.high[2] + order} - low;
    const Real charge = job.charge_scale * place.charge, along_x = place.own(stencil.x.values);
    const bool has_room = std::int64_t{size.x * size.y} * size.z <= Patch::room;
    const bool is_usual = has_room && math::abs(charge) < Job::usual_charge_max;
    if (!is_usual && charge != 0) add_to_mesh(stencil, charge, along_x, place.column);
    if (!has_room) return;

    for (int k = threadIdx.x; k < size.x * size.y * size.z; k += block) patch.quanta[k] = 0;
    __syncthreads();
    own -= low;
    std::int32_t* const first = patch.quanta + ((own.z * size.y + own.y) * size.x + own.x + place.column);
#pragma unroll
    for (int k = 0; k < order && is_usual && charge != 0; ++k) {
#pragma unroll
      for (int j = 0; j < order; ++j)
        atomicAdd(first + (k * size.y + j) * size.x, round32(stencil.row_charge(charge, j, k) * along_x));
    }
    __syncthreads();
    flush(patch, first_of(leader) + low + points, size);
  }

  __device__ static Point first_of(const Stencil<order>& stencil) {
    return Vector3<std::uint32_t>{stencil.x.first, stencil.y.first, stencil.z.first}.as<std::int32_t>();
  }

  __device__ __forceinline__ void add_to_mesh(const Stencil<order>& stencil, Real charge, Real along_x,
                                              std::uint32_t column) const {
#pragma unroll
    for (int k = 0; k < order; ++k) {
#pragma unroll
      for (int j = 0; j < order; ++j)
        atomic_add(job.charges + (stencil.row(job, j, k) + column),
                   round64(stencil.row_charge(charge, j, k) * along_x));
    }
  }

  // Each thread keeps to one place of a plane, and goes through the planes.
  __device__ __forceinline__ void flush(const Patch& patch, Point corner, Point size) const {
    const std::uint32_t plane = size.x * size.y, first_z = corner.z % job.z.points,
                        mesh_plane = job.y.points * job.row_room();
    for (std::uint32_t place = threadIdx.x; place < plane; place += block) {
      std::int64_t* const column =
          job.charges + ((corner.y + place / size.x) % job.y.points * job.row_room() +
                         (corner.x + place % size.x) % job.x.points);
      for (std::uint32_t k = 0, z = first_z; k < size.z; ++k, z = z + 1 == job.z.points ? 0 : z + 1) {
        if (const std::int32_t quanta = patch.quanta[k * plane + place]; quanta != 0)
          atomic_add(column + z * mesh_plane, quanta);
      }
    }
  }
};

template <int order>
struct Gather {
  static constexpr int block = 128, resident_blocks = order <= 5 ? 10 : order == 6 ? 6 : 4;
  using Place = ThreadPlace<order, block>;

  Job job;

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
