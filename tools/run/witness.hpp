#pragma once

#include "runtime/recovery/rank_watch.hpp"

// A launcher may kill all ranks the moment that one has died, before the leader has journalled which. So a
// small process beside the leader, of which the launcher knows nothing, watches the same sockets.
namespace perdure::engine {

// It ends when this process does.
void start_witness(const std::string& directory, const RankWatch& watch);

// For an attempt of this leader that has ended without a word: journals the fault as its ending.
void journal_unreported(const std::string& directory, const RankPlace& leader, int rank,
                        const RankFault& fault);

}  // namespace perdure::engine
