#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "runtime/os/files.hpp"
#include "runtime/os/lease.hpp"

namespace perdure::engine {

// Gives one process the sole use of a run directory. It holds both the operating system's lock on the file
// `lock` and the lease `lock.owner`, which works between hosts.
class DirectoryLock {
 public:
  // Makes the directory and those two files if they are missing, and changes nothing else. It waits
  // `patience` for a live owner to end, or else for an untouched lease to expire. If the directory is still
  // in use, it fails with exit 73 and names the owner.
  explicit DirectoryLock(const files::Path& directory,
                         std::chrono::milliseconds patience = std::chrono::seconds(3));

  // Writes this host's name into the file, for others to report. Call it once the run is known to go on.
  void sign();

  // "process 12 on node7" if the directory is locked. Takes no lock and writes nothing.
  static std::optional<std::string> owner(const files::Path& directory);

  bool has_kernel_lock() const { return has_kernel_lock_; }  // false where the file system has none

 private:
  bool try_kernel_lock();  // false if another process has it

  files::File file_;
  bool has_kernel_lock_ = false;
  Lease lease_;
};

}  // namespace perdure::engine
