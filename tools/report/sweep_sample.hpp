#pragma once

#include "tools/report/run_outline.hpp"
#include "tools/report/sweep_sets.hpp"

namespace perdure::engine {

// A few points that stand for the sweep, and their curves laid over each other.
class SweepSample {
 public:
  SweepSample(Page& page, const SweepSets& sweep);

  UnitNames units() const { return members_.empty() ? UnitNames() : members_[0].run.units; }
  Html gallery() const { return gallery_; }
  Html thermo_section(Page& page) const;
  Html analysis_section(Page& page) const;

 private:
  struct Member {
    RunOutline run;
    std::string label;
    Pen pen;
  };

  Html with_legend(const Html& plots) const;

  std::vector<Member> members_;
  std::int64_t points_;
  Html gallery_;
};

}  // namespace perdure::engine
