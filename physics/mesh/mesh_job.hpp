#pragma once

#include "physics/api/ewald.hpp"
#include "physics/domains/requests.hpp"
#include "physics/loops/force_job.hpp"
#include "runtime/device/device.hpp"

// What the loops of a particle-mesh Ewald sum are given.
namespace perdure::engine::mesh {

inline constexpr int order_min = 4, order_max = 8;
inline constexpr std::uint32_t points_max = 2048, prime_max = 255;  // along one axis

struct alignas(8) Complex {
  Real re, im;
};

struct Axis {
  std::uint32_t points = 0;
  // The mesh's points in one period of the positions, times 2^16. They differ from `points` across a slab.
  std::uint32_t points_in_period = 0;
  std::uint64_t radices = 0;             // of the transform's stages, a byte each, lowest first
  const Complex* roots = nullptr;        // exp(-2 pi i k / points)
  const Real* inverse_moduli = nullptr;  // of the splines, squared
};

// A particle reaches `order` points on each axis. A row along x has room past its end, which stands for its
// first points, so that no loop over x wraps round.
struct Job : ForceJob {
  static constexpr Real usual_charge_max = 0x1p26f;  // in quanta

  Axis x, y, z;
  int order = 0;
  EwaldRealSpace ewald;
  Real charge_scale = 1;            // quanta in a unit of charge
  std::int64_t* charges = nullptr;  // zero between steps
  Complex* spectrum = nullptr;
  Real* potential = nullptr;
  Vec3d* kept_forces = nullptr;  // if not null, a GPU leaves the forces here, and adds them to nothing

  Vec3 longest_edges;  // of a box that the mesh serves
  double net_charge = 0, self_energy = 0;
  // Across a slab: the sums of q s and q s^2, where s is the place along the box's edge, from its middle.
  int slab_axis = -1;
  double slab_factor = 1;
  ExactSum* moments = nullptr;

  HD std::uint32_t rows() const { return y.points * z.points; }
  HD std::uint32_t row_room() const { return x.points + order_max; }
  HD std::uint32_t spectrum_row() const { return x.points / 2 + 1; }  // the rest follows by symmetry
  HD double volume() const { return slab_factor * particles.geometry->box.volume(); }

  // From a displacement to mesh spacings. Its rows are the gradients of the three mesh coordinates.
  HD Metric to_points() const {
    const Metric& m = particles.geometry->to_fraction;
    const Vec3 by =
        0x1p-69f *
        Vector3<std::uint32_t>{x.points_in_period, y.points_in_period, z.points_in_period}.as<Real>();
    return {by.x * m.xx, by.y * m.yy, by.z * m.zz, by.x * m.xy, by.x * m.xz, by.y * m.yz};
  }
};

// The sum of the matrix's rows, each times a component of `v`.
HD Vec3 rows_times(const Metric& m, Vec3 v) {
  return {m.xx * v.x, math::fma(m.xy, v.x, m.yy * v.y),
          math::fma(m.xz, v.x, math::fma(m.yz, v.y, m.zz * v.z))};
}

// The pairs whose weight is not 1. The mesh knows no weights, so its share of them is taken back.
struct WeightedPairs {
  const std::uint32_t *starts = nullptr, *partners = nullptr;  // as in BondDistances
  Real missing[4]{};                                           // 1 - weight, by the number of bonds
};

// In the order of a step. The correction and the gathering add to the forces.
void spread(Device& device, const Job& job);
void solve(Device& device, const Job& job);
void correct_weighted_pairs(Device& device, const ForceJob& job, const EwaldRealSpace& ewald,
                            const WeightedPairs& pairs);
void gather(Device& device, const Job& job);

void request_partners(Device& device, const ParticleArrays& particles, const WeightedPairs& pairs,
                      const Requests& requests);

void spread_on_gpu(Device& device, const Job& job);
void gather_on_gpu(Device& device, const Job& job);

}  // namespace perdure::engine::mesh
