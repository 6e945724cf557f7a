#pragma once

#include "physics/analysis/analysis.hpp"
#include "runtime/device/exact_sum.hpp"

// The centre of mass, and whether an analysis should measure from it when the config does not say.
namespace perdure::engine {

// A drift of the whole system is spurious if it can only be left over from an earlier stage, or be the sum of
// a heat bath's noise. Returns a bit for each of the `wanted` axes along which that holds in the sampled
// stages. Refuses the analysis where it cannot tell.
int axes_of_spurious_drift(const Analysis::Plan& plan, int wanted = 0b111);
// The value of `remove_drift` that stands for these axes in an analysis's definition.
std::string describe_drift(int axes);

// Refuses a group that has none, such as one of virtual sites.
void require_mass(const Group& group, const Analysis::Plan& plan);

// A group's centre of mass along some axes, in fractions of the box's edges.
class CentreOfMass {
 public:
  void plan(Analysis::Plan& plan, const Group& group, int axes);

  // Computes it on the device and returns its address there; null if `plan` was not called.
  const Vec3d* find(const Analysis::Sample& sample) const;

 private:
  Group group_;
  int axes_ = 0;
  ExactSum* sums_ = nullptr;
  Vec3d* centre_ = nullptr;
};

}  // namespace perdure::engine
