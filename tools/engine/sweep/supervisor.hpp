#pragma once

#include <optional>

#include "runtime/attempt/stopwatch.hpp"
#include "runtime/directory_lock.hpp"
#include "runtime/exit.hpp"
#include "tools/engine/build/shell.hpp"
#include "tools/engine/sweep/share.hpp"

// The process that a user or a launcher starts. It makes no CUDA call, and so outlives every fault.
namespace perdure {

// PERDURE_LOOP, or perdure-loop beside this program or on PATH; else exit 2.
std::string find_loop();

// Runs a command to its end, passes it the signal that asks for a stop, and returns its exit code.
Exit supervise(const Words& command);

// Tells the other ranks that this one is at work.
class Rank {
 public:
  Rank(const files::Path& directory, Share share);

  // mpirun ends every rank when one exits with an error, so such a one first waits here for the others.
  void wait_for_the_others();

 private:
  files::Path folder_of_rank(int index) const;

  files::Path directory_;
  Share share_;
  Stopwatch age_;
  std::optional<DirectoryLock> lock_;
};

}  // namespace perdure
