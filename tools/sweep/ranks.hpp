#pragma once

#include <optional>

#include "runtime/os/directory_lock.hpp"
#include "runtime/os/stopwatch.hpp"
#include "tools/sweep/share.hpp"

// Makes the ranks of a launcher end together, through locks in the sweep's directory. srun --wait and mpirun
// end every rank when the first exits, and a rank that the environment promises may never come.
namespace perdure::engine {

class Rank {
 public:
  // Tells the others that this one is at work.
  Rank(const files::Path& directory, Share share);

  // Waits until no rank is at work. Then one of those that are `able` gets true, and runs whatever is left
  // of the whole sweep; the others wait until it is destroyed.
  bool wait_for_the_others(bool able);

 private:
  bool is_at_work(int index) const;
  bool is_any_at_work() const;
  void wait_for_the_rest() const;

  files::Path folder_, folder_of_rest_;
  int count_;
  Stopwatch age_;
  std::optional<DirectoryLock> lock_;
};

}  // namespace perdure::engine
