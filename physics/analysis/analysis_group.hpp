#pragma once

#include <string>
#include <vector>

#include "physics/analysis/analysis.hpp"
#include "physics/analysis/members.hpp"

namespace perdure::engine {

// The particles that an analysis's `group` chooses, split into species as its `by_type` says.
class AnalysisGroup {
 public:
  explicit AnalysisGroup(Analysis::Plan& plan);

  const Members& members() const { return members_; }
  bool is_split() const { return members_.species > 1; }

  // Adds a column for all members, then one for each species, or for each pair in the order of for_pairs.
  void add_curves(AnalysisTable& table, const std::string& curve) const;
  void add_pair_curves(AnalysisTable& table, const std::string& curve) const;

  template <class Visit>
  void for_pairs(Visit visit) const {
    for (std::uint32_t a = 0; a < members_.species; ++a) {
      for (std::uint32_t b = a; b < members_.species; ++b) visit(a, b);
    }
  }

 private:
  Members members_;
  std::vector<std::uint32_t> places_;
  std::vector<std::string> names_;  // of the species
};

}  // namespace perdure::engine
