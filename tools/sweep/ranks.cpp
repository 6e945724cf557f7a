#include "tools/sweep/ranks.hpp"

#include <thread>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::chrono::milliseconds between_looks_at_a_rank(250);
constexpr double seconds_for_ranks_to_start = 2;

}  // namespace

// A rank takes its own lock and then looks at the lock `rest`. The rank that runs the leftover points takes
// `rest` and then looks at the ranks' locks. So however late a rank comes, the two never work at once.
Rank::Rank(const files::Path& directory, Share share)
    : folder_(directory / "ranks"), folder_of_rest_(folder_ / "rest"), count_(share.count) {
  lock_.emplace(folder_ / std::to_string(share.index));
  lock_->sign();
  wait_for_the_rest();
}

bool Rank::is_at_work(int index) const {
  return DirectoryLock::owner(folder_ / std::to_string(index)).has_value();
}

bool Rank::is_any_at_work() const {
  for (int index = 0; index < count_; ++index) {
    if (is_at_work(index)) return true;
  }
  return false;
}

void Rank::wait_for_the_rest() const {
  while (DirectoryLock::owner(folder_of_rest_)) std::this_thread::sleep_for(between_looks_at_a_rank);
}

bool Rank::wait_for_the_others(bool able) {
  do {
    lock_.reset();
    for (int index = 0; index < count_; ++index) {
      while (age_.seconds() < seconds_for_ranks_to_start || is_at_work(index))
        std::this_thread::sleep_for(between_looks_at_a_rank);
    }
    try {
      if (able && !DirectoryLock::owner(folder_of_rest_))
        lock_.emplace(folder_of_rest_, std::chrono::seconds(0));
    } catch (const Failure& failure) {
      if (failure.code() != Exit::directory_owned) throw;
    }
    if (!lock_) {
      // This gives an able rank the time to notice that all have ended.
      std::this_thread::sleep_for(2 * between_looks_at_a_rank);
      wait_for_the_rest();
    }
  } while (is_any_at_work());
  return lock_.has_value();
}

}  // namespace perdure::engine
