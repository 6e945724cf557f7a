#pragma once

#include <perdure/kernel.hpp>

namespace perdure::library {

// Which axes a barostat moves, and to what pressure.
struct BarostatAxes {
  double pressure;
  Vec3d extra_pressure;
  int axes_choice, coupling_choice;
  int moving, coupled;   // a bit for each axis
  double coupled_share;  // of each coupled axis in their mean

  void parameters(auto& p) {
    p("pressure", pressure);
    p.choice("coupling", coupling_choice, {"isotropic", "xy", "none"})
        .default_to(0)
        .about("which axes keep their ratio");
    p.choice("axes", axes_choice, {"xyz", "x", "y", "xy", "z", "xz", "yz"})
        .default_to(0)
        .about("which axes move");
    p("extra_pressure", extra_pressure).default_to(0).about("added to the pressure along each axis");
  }

  void prepare(const Context& context) {
    moving = (axes_choice == 0 ? 0b111 : axes_choice) & (context.dimensions == 3 ? 0b111 : 0b011);
    coupled = moving & (coupling_choice == 0 ? 0b111 : coupling_choice == 1 ? 0b011 : 0);
    coupled_share = coupled != 0 ? 1. / count(coupled) : 0;
  }

  HD bool moves(int axis) const { return (moving >> axis & 1) != 0; }
  HD bool is_coupled(int axis) const { return (coupled >> axis & 1) != 0; }
  HD int degrees_of_freedom() const { return count(moving & ~coupled) + (coupled != 0 ? 1 : 0); }
  HD Vec3d target() const { return on_all_axes(pressure) + extra_pressure; }

  // Zero on the axes that stand still, and their mean on the coupled ones.
  HD Vec3d on_moving_axes(Vec3d v) const {
    const Vec3d shared = mask(coupled);
    return product(mask(moving & ~coupled), v) + (coupled_share * dot(shared, v)) * shared;
  }

  HD static Vec3d on_all_axes(double value) { return {value, value, value}; }
  HD static Vec3d exp(Vec3d v) { return {math::exp(v.x), math::exp(v.y), math::exp(v.z)}; }
  HD static Vec3d mask(int axes) {
    return {(axes & 1) != 0 ? 1. : 0., (axes & 2) != 0 ? 1. : 0., (axes & 4) != 0 ? 1. : 0.};
  }
  HD static int count(int axes) { return (axes & 1) + (axes >> 1 & 1) + (axes >> 2); }
};

}  // namespace perdure::library
