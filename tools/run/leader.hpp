#pragma once

#include "physics/simulation/simulation.hpp"
#include "runtime/recovery/rank_roster.hpp"
#include "tools/run/rank_brief.hpp"

namespace perdure::engine {

// A failure of one rank as it starts.
struct RankFailure : Failure {
  RankFailure(const RankFault& fault, const RankPlace& place)
      : Failure(static_cast<Exit>(fault.code), std::string(describe(fault, place).view())),
        rank(place.rank) {}
  int rank;
};

// What rank 0 does with the other ranks, beside the attempts that it makes as a single process would.
class Leader {
 public:
  Leader(Communicator& ranks, RankRoster& roster) : ranks_(ranks), roster_(roster) {}

  RankRoster& roster() const { return roster_; }
  // As in "8 ranks on 2 hosts, with 8 GPUs".
  std::string describe_ranks() const;
  Division division(int enlargements) const { return {ranks_.size() > 1 ? &ranks_ : nullptr, enlargements}; }

  // Has all plan from this state and open their devices, and journals where they are. Throws a RankFailure.
  void begin_attempt(const RankBrief& brief, const Snapshot& state, Journal& journal, Watchdog& watchdog);
  // Once all have loaded the state.
  void drop_state();
  void give(const Order& order) { ranks_.from_leader(order); }
  // `simulation` may be null. It does not throw.
  void end_attempt(const Simulation* simulation) noexcept;

  // False if the others may be stuck in the midst of something.
  bool is_with_other_ranks() const { return is_with_other_ranks_; }
  // Otherwise, they return from Follower::run.
  void end_job(Exit exit);

 private:
  Communicator& ranks_;
  RankRoster& roster_;
  std::string state_path_;
  bool is_with_other_ranks_ = true, are_in_attempt_ = false, has_witness_ = false;
};

// Says and journals how the domains shared so many particles, between two loads that are so far apart.
void report_load(const DomainLoad& first, const DomainLoad& last, double mean_owned, std::int64_t steps,
                 double seconds, Journal& journal);

}  // namespace perdure::engine
