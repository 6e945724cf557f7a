#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {

// Of this process. A rank that does not wait while all others do is the one that hangs.
inline std::atomic<int> threads_waiting_for_ranks = 0;

// Polls for another rank. It gives the core away at once, since that rank may need it, and sleeps through a
// long wait, as for the leader's file work.
template <class IsDone>
void wait_for_ranks(const IsDone& is_done) {
  struct Counted {
    Counted() { ++threads_waiting_for_ranks; }
    Counted(const Counted&) = delete;
    ~Counted() { --threads_waiting_for_ranks; }
  } const counted;
  for (const Stopwatch waited; !is_done();) {
    if (waited.seconds() < 0.05) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

}  // namespace perdure::engine
