#pragma once

#include "physics/mesh/mesh_job.hpp"

// The energy and the virial of the mesh's waves, and of the terms that belong to no wave.
namespace perdure::engine::mesh {

// Follows the box on the device.
class Influence {
 public:
  HD explicit Influence(const Job& job)
      : job_(job),
        to_points_(job.to_points()),
        per_point_{math::reciprocal(static_cast<Real>(job.x.points)),
                   math::reciprocal(static_cast<Real>(job.y.points)),
                   math::reciprocal(static_cast<Real>(job.z.points))},
        width2_(static_cast<Real>(math::pi * math::pi) / (job.ewald.alpha * job.ewald.alpha)),
        strength_(job.ewald.strength / static_cast<Real>(math::pi * job.volume())) {}

  // The potential of a wave of charge. In a measured step, its energy and virial are added up too.
  HD Complex potential_of(Complex charge, std::uint32_t x, std::uint32_t y, std::uint32_t z) const {
    const Vec3 m = rows_times(
        to_points_, product(per_point_, {nearest(x, job_.x), nearest(y, job_.y), nearest(z, job_.z)}));
    const Real m2 = dot(m, m), exponent = width2_ * m2;
    if (m2 == 0 || exponent > 40) return {0, 0};  // which also keeps slow, subnormal numbers away
    const Real inverse_m2 = math::reciprocal(m2);
    const Real factor = strength_ * inverse_m2 * math::exp(-exponent) * job_.x.inverse_moduli[x] *
                        job_.y.inverse_moduli[y] * job_.z.inverse_moduli[z];
    const Complex potential{factor * charge.re, factor * charge.im};
    if (job_.energy == nullptr) return potential;

    // Most waves stand for their mirror images too.
    const Real energy = (x == 0 || 2 * x == job_.x.points ? 0.5f : 1.f) *
                        math::fma(potential.re, charge.re, potential.im * charge.im);
    job_.energy->add(energy);
    Real parts[6];
    virial_of(m, (-2 * energy * (inverse_m2 + width2_)) * m, parts);
    PERDURE_UNROLL
    for (int part = 0; part < 6; ++part) {
      if (part < 3 || job_.sums_shear) job_.virial[part].add(part < 3 ? energy + parts[part] : parts[part]);
    }
    return potential;
  }

 private:
  HD static Real nearest(std::uint32_t index, const Axis& axis) {
    return static_cast<Real>(
        static_cast<std::int32_t>(2 * index < axis.points ? index : index - axis.points));
  }

  const Job& job_;
  Metric to_points_;
  Vec3 per_point_;
  Real width2_, strength_;
};

HD void add_in_two_parts(ExactSum& sum, double value) {
  sum.add(static_cast<Real>(value));
  sum.add(static_cast<Real>(value - static_cast<Real>(value)));
}

// The self energy, the background of a net charge, and the slab term in Ballenegger, Arnold and Cerda's form
// (2009). One thread calls it.
HD void add_constant_terms(const Job& job) {
  const double scale = math::pi * job.ewald.strength / job.volume(), net = job.net_charge;
  const double background = -scale * net * net / (2 * double{job.ewald.alpha} * job.ewald.alpha);
  double slab = 0;
  if (job.slab_axis >= 0) {
    const double edge = job.particles.geometry->box.lengths[job.slab_axis], dipole = job.moments[0].total();
    slab =
        2 * scale * edge * edge *
        (dipole * dipole - net * job.moments[1].total() - net * net * job.slab_factor * job.slab_factor / 12);
  }
  add_in_two_parts(*job.energy, job.self_energy + background + slab);
  for (int axis = 0; axis < 3; ++axis)
    add_in_two_parts(job.virial[axis], background + (axis == job.slab_axis ? -slab : slab));
}

}  // namespace perdure::engine::mesh
