#pragma once

// Shows when and where each attempt ran, and how it ended.

#include <span>

#include "tools/report/html.hpp"
#include "tools/run/run_status.hpp"

namespace perdure::engine {

struct NamedRun {
  std::string name;  // empty for a run that stands alone
  const RunStatus* status;
};

// The attempts of some runs, in time and by host.
class Timeline {
 public:
  explicit Timeline(std::span<const NamedRun> runs);

  Html facts() const;  // for the summary
  Html section() const;

 private:
  struct Entry {
    const NamedRun* run;
    const PastAttempt* attempt;
    bool is_fault;
    double seconds_lost;
  };
  struct Lane {
    std::string place;
    std::vector<const Entry*> entries;
    std::int64_t faults = 0;
    double seconds = 0, seconds_lost = 0;
  };

  Html chart() const;
  Html host_table() const;
  Html attempt_table() const;

  std::vector<Entry> entries_;  // by their start
  std::vector<Lane> lanes_;     // the worst first
  Lane total_;
};

double share_done(const RunStatus& status);

// What ended a failed run; empty for any other.
std::string cause_of_failure(const RunStatus& status);

}  // namespace perdure::engine
