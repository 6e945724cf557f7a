#pragma once

#include <utility>

#include "physics/mesh/mesh_job.hpp"

// How a particle meets the mesh. Both back ends' loops use only this.
namespace perdure::engine::mesh {

// The cardinal B-spline's values at the points from `first` on, and its slopes along the mesh coordinate.
template <int order, class T = Real>
struct Spline {
  std::uint32_t first = 0;
  T values[order]{}, slopes[order]{};

  HD explicit Spline(T offset) { fill(offset); }
  HD Spline(const Axis& axis, std::uint32_t fraction) {
    const std::uint64_t place = std::uint64_t{fraction} * axis.points_in_period;
    first = static_cast<std::uint32_t>(place >> 48);
    fill(0x1p-32f * static_cast<Real>(static_cast<std::uint32_t>(place >> 16)));
  }

  HD std::uint32_t point(const Axis& axis, int k) const {
    const std::uint32_t point = first + k;
    return point < axis.points ? point : point - axis.points;
  }

 private:
  // De Boor's recursion, from order 1 up.
  HD void fill(T offset) {
    values[0] = 1;
    PERDURE_UNROLL
    for (int next = 2; next <= order; ++next) {
      const T share = T{1} / static_cast<T>(next - 1);
      PERDURE_UNROLL
      for (int k = order - 1; k >= 0; --k) {
        if (k >= next) continue;
        const T before = k > 0 ? values[k > 0 ? k - 1 : 0] : 0, here = values[k];
        const T rising = (offset + static_cast<T>(next - 1 - k)) * before,
                falling = static_cast<T>(k + 1) - offset;
        slopes[k] = before - here;
        values[k] = share * (k == 0          ? falling * here
                             : k == next - 1 ? rising
                                             : math::fma(falling, here, rising));
      }
    }
  }
};

template <int order>
struct Stencil {
  Spline<order> x, y, z;

  HD Stencil(const Job& job, const PositionType& position)
      : x(job.x, position.x), y(job.y, position.y), z(job.z, position.z) {}

  // Where its points along x begin, in the row (j, k) of its own.
  HD std::uint32_t row(const Job& job, int j, int k) const {
    return (z.point(job.z, k) * job.y.points + y.point(job.y, j)) * job.row_room() + x.first;
  }

  // A point gets this, times its spline along x.
  HD Real row_charge(Real scaled_charge, int j, int k) const {
    return scaled_charge * z.values[k] * y.values[j];
  }

  // The potential at the points that have one place along x, weighted along y and z, and its two slopes.
  // T is a number or a vector of them; read(row) gives the potential.
  template <class T>
  struct Column {
    T value, slope_y, slope_z;
  };
  template <class T, class Read, class Fma>
  HD Column<T> column(const Job& job, const Read& read, const Fma& fma) const {
    Column<T> sums{};
    PERDURE_UNROLL
    for (int k = 0; k < order; ++k) {
      T value{}, slope{};
      PERDURE_UNROLL
      for (int j = 0; j < order; ++j) {
        const T potential = read(row(job, j, k));
        value = fma(y.values[j], potential, value), slope = fma(y.slopes[j], potential, slope);
      }
      sums = {fma(z.values[k], value, sums.value), fma(z.values[k], slope, sums.slope_y),
              fma(z.slopes[k], value, sums.slope_z)};
    }
    return sums;
  }
};

// One column's share of the potential's gradient. The shares are added from the first column on.
HD Vec3 gradient_share(Real value_x, Real slope_x, Real value, Real slope_y, Real slope_z) {
  return {slope_x * value, value_x * slope_y, value_x * slope_z};
}

HD Real place_in_slab(const Job& job, const PositionType& position) {
  return 0x1p-31f * static_cast<Real>(static_cast<std::int32_t>(position[job.slab_axis] - (1U << 30)));
}

HD void add_moments(const Job& job, const PositionType& position, Real charge) {
  const Real place = place_in_slab(job, position);
  job.moments[0].add(charge * place);
  job.moments[1].add(charge * place * place);
}

// From the gradient in mesh coordinates. Across a slab, Yeh and Berkowitz's term (1999) is added.
HD Vec3d mesh_force(const Job& job, const PositionType& position, Real charge, Vec3 gradient) {
  const Vec3d force = (-charge * rows_times(job.to_points(), gradient)).as<double>();
  if (job.slab_axis < 0) return force;
  const Vec3d across{job.slab_axis == 0 ? 1. : 0., job.slab_axis == 1 ? 1. : 0.,
                     job.slab_axis == 2 ? 1. : 0.};
  const double dipole = dot(across, job.particles.geometry->box.lengths) *
                        (job.moments[0].total() - job.net_charge * place_in_slab(job, position));
  return force - (4 * math::pi * job.ewald.strength * charge * dipole / job.volume()) * across;
}

// Calls body.operator()<order>().
template <class Body>
void with_order(int order, const Body& body) {
  [&]<int... k>(std::integer_sequence<int, k...>) {
    ((order == order_min + k ? body.template operator()<order_min + k>() : void()), ...);
  }
  (std::make_integer_sequence<int, order_max - order_min + 1>());
}

}  // namespace perdure::engine::mesh
