#include "physics/system/box_target.hpp"

#include "runtime/os/format.hpp"

namespace perdure::engine {

BoxTarget::BoxTarget(const Setting& setting, const SystemView& system) {
  setting.allow_only({"lengths", "number_density"});
  if (setting.entries().size() != 1)
    setting.refuse("give either `lengths` or `number_density`, as the stage is to end");
  if (const auto density = setting.find("number_density")) {
    volume_ = static_cast<double>(system.size()) / density->positive();
    return;
  }
  const Setting lengths = setting.at("lengths");
  if (static_cast<int>(lengths.list().size()) != system.box.dimensions)
    lengths.refuse(fmt::format("must hold {} lengths", system.box.dimensions));
  Vec3d edges = system.box.lengths;
  for (int axis = 0; axis < system.box.dimensions; ++axis) edges[axis] = lengths.list()[axis].positive();
  lengths_ = edges;
}

Vec3d BoxTarget::lengths_from(const Box& start) const {
  if (lengths_) return *lengths_;
  const double ratio = volume_ / start.volume();
  if (start.dimensions == 3) return math::cbrt(ratio) * start.lengths;
  return product({math::sqrt(ratio), math::sqrt(ratio), 1}, start.lengths);
}

}  // namespace perdure::engine
