#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {

// Of this process. A rank that does not wait while all others do is the one that hangs.
inline std::atomic<int> threads_waiting_for_ranks = 0;

struct WaitingForRanks {
  WaitingForRanks() { ++threads_waiting_for_ranks; }
  WaitingForRanks(const WaitingForRanks&) = delete;
  ~WaitingForRanks() { --threads_waiting_for_ranks; }
};

// For a failure or a crash within MPI, whose likely cause is the death of another rank. The news of that then
// ends this process, with the right blame. Safe in a signal handler.
inline void await_news_of_other_ranks() {
  if (threads_waiting_for_ranks > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
}

// Polls for another rank. It gives the core away at once, since that rank may need it, and sleeps through a
// long wait, as for the leader's file work. Returns the seconds that it took.
template <class IsDone>
double wait_for_ranks(const IsDone& is_done) {
  const WaitingForRanks counted;
  const Stopwatch waited;
  while (!is_done()) {
    if (waited.seconds() < 0.05) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  return waited.seconds();
}

}  // namespace perdure::engine
