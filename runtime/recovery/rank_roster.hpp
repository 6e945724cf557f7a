#pragma once

#include <mutex>
#include <vector>

#include "runtime/os/console.hpp"
#include "runtime/recovery/journal.hpp"
#include "runtime/recovery/rank_watch.hpp"

namespace perdure::engine {

class FaultHandler;

// What the leader knows of the ranks, for the handling of their faults. It outlives the attempts.
class RankRoster {
 public:
  std::vector<RankPlace> places;
  RankWatch* watch = nullptr;  // null if the ranks are threads

  // That of the present attempt, or null.
  void set_handler(FaultHandler* handler);
  // The rank to blame for a hang, if any.
  std::optional<int> laggard() const;
  // From any thread.
  [[noreturn]] void end_for(int rank, const RankFault& fault);

 private:
  bool is_leader_cut_off() const;

  std::mutex mutex_;
  FaultHandler* handler_ = nullptr;
};

// For a failure, a kill or a silence.
FixedText describe(const RankFault& fault, const RankPlace& place);
JournalEntry& add_blame(JournalEntry& entry, const RankPlace& place);

}  // namespace perdure::engine
