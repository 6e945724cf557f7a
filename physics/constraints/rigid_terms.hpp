#pragma once

#include <algorithm>
#include <utility>

#include "physics/system/configuration.hpp"

namespace perdure::engine {

// Tells the bonds and angles that constraints hold fixed, and which so need no force.
class RigidTerms {
 public:
  explicit RigidTerms(const Topology& topology) : topology_(topology) {
    const std::vector<std::uint32_t>& ends = topology[term_kind::constraints].members;
    for (std::size_t k = 0; k < ends.size(); k += 2) pairs_.emplace_back(std::minmax(ends[k], ends[k + 1]));
    std::ranges::sort(pairs_);
  }

  bool joins(std::uint32_t a, std::uint32_t b) const {
    return std::ranges::binary_search(pairs_, Ends(std::minmax(a, b)));
  }
  bool holds(std::size_t kind, std::size_t term) const {
    if (kind != term_kind::bonds && kind != term_kind::angles) return false;
    const std::uint32_t* members = &topology_[kind].members[term * term_sizes[kind]];
    return joins(members[0], members[1]) &&
           (kind == term_kind::bonds || (joins(members[1], members[2]) && joins(members[0], members[2])));
  }

 private:
  using Ends = std::pair<std::uint32_t, std::uint32_t>;

  const Topology& topology_;
  std::vector<Ends> pairs_;
};

}  // namespace perdure::engine
