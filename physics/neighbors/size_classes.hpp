#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "physics/neighbors/build_job.hpp"
#include "physics/system/system_view.hpp"

namespace perdure::engine {

// The longest cutoff between two types.
using TypeCutoffs = std::function<double(std::uint32_t, std::uint32_t)>;

// Sorts the types into a few classes, the largest particles first. Each two classes have a list radius of
// their own, so that a few long cutoffs do not lengthen every row. There is one class unless more save much
// work.
struct SizeClasses {
  // `density` is that where the system is densest.
  SizeClasses(const SystemView& system, const TypeCutoffs& cutoff, double density);

  std::uint32_t size() const { return static_cast<std::uint32_t>(populations.size()); }

  template <class Cutoff>
  ClassCutoffs cutoffs(const Cutoff& cutoff) const {
    ClassCutoffs longest;
    for (std::uint32_t a = 0; a < of_type.size(); ++a) {
      for (std::uint32_t b = 0; b < of_type.size(); ++b) {
        float& entry = longest.of[of_type[a]][of_type[b]];
        entry = math::max(entry, static_cast<float>(cutoff(a, b)));
      }
    }
    return longest;
  }

  // How many particles a row of that class holds, if all types are evenly mixed.
  double neighbors(std::uint32_t own, const ClassCutoffs& cutoffs, double skin, double density) const;
  // How many more it may hold where the particles of each class but the last are densest.
  double excess_of_clusters(const SystemView& system, std::uint32_t own, const ClassCutoffs& cutoffs,
                            double skin) const;

  std::vector<std::uint32_t> of_type, populations;
  int dimensions;
};

// Of those above zero; 0 if there is none.
double shortest_of(const ClassCutoffs& cutoffs);

}  // namespace perdure::engine
