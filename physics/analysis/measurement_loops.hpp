#pragma once

#include "physics/api/analysis_members.hpp"
#include "runtime/state/snapshot.hpp"

// The loops around the passes of an analysis kernel.
namespace perdure::engine {

struct FindDriftVelocity {
  static constexpr auto name = "analysis: find the drift";
  const ExactSum* sums;
  int axes;
  Vec3* velocity;

  HD void operator()(std::uint32_t /*thread*/) const {
    for (int axis = 0; axis < 3; ++axis)
      (*velocity)[axis] =
          (axes >> axis & 1) != 0 ? static_cast<Real>(sums[axis].total() / sums[3].total()) : 0;
  }
};

// Adds the group's values of a quantity to a sum, a histogram or both.
struct ReduceQuantity {
  static constexpr auto name = "analysis: reduce a quantity";
  const std::uint32_t* ranks;  // of the group
  const void* values;
  Scalar scalar;
  Register* sum;  // or null
  Bins bins;      // or one with no counts

  HD void operator()(std::uint32_t member) const {
    const double value = scalar == Scalar::f32   ? read<float>(member)
                         : scalar == Scalar::f64 ? read<double>(member)
                         : scalar == Scalar::i32 ? read<std::int32_t>(member)
                                                 : read<std::int64_t>(member);
    if (sum != nullptr) sum->add(value);
    if (bins.counts.counts != nullptr) bins.add(value);
  }

  template <class T>
  HD double read(std::uint32_t member) const {
    return static_cast<double>(static_cast<const T*>(values)[ranks[member]]);
  }
};

}  // namespace perdure::engine
