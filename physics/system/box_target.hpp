#pragma once

#include <optional>

#include "physics/system/system_view.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The size that a stage's `box` ends at.
class BoxTarget {
 public:
  BoxTarget(const Setting& setting, const SystemView& system);
  Vec3d lengths_from(const Box& start) const;

 private:
  std::optional<Vec3d> lengths_;
  double volume_ = 0;
};

}  // namespace perdure::engine
