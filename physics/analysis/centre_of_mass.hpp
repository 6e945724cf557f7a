#pragma once

#include "physics/analysis/analysis.hpp"
#include "runtime/device/exact_sum.hpp"

// The motion of a system as a whole, which is no motion of its particles among each other.
namespace perdure::engine {

// A bit for each axis along which, in the sampled stages, that motion can only be left over from an earlier
// stage or be the sum of a heat bath's noise. Only the `wanted` axes count. Exit 2 where it may or may not be
// so.
int axes_of_idle_drift(const Analysis::Plan& plan, int wanted = 0b111);
// As the value of `remove_drift` in an analysis's definition.
std::string describe_drift(int axes);

// A group's centre of mass along some axes, in edges of the box.
class CentreOfMass {
 public:
  void plan(Analysis::Plan& plan, const Group& group, int axes);

  // Returns where it lies on the device; null unless it was planned.
  const Vec3d* find(const Analysis::Sample& sample) const;

 private:
  Group group_;
  int axes_ = 0;
  ExactSum* sums_ = nullptr;
  Vec3d* centre_ = nullptr;
};

}  // namespace perdure::engine
