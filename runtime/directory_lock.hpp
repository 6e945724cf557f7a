#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "runtime/files.hpp"

namespace perdure {

// One live process to a run directory. The kernel drops the lock when its owner dies, however it dies.
class DirectoryLock {
 public:
  // Makes the directory and its file `lock` if they are missing, and changes nothing else.
  // Waits for a dying owner; after that, exit 73 naming the owner.
  explicit DirectoryLock(const files::Path& directory,
                         std::chrono::milliseconds patience = std::chrono::seconds(3));

  // Writes this host's name into the file, for others to report. Call it once the run is known to go on.
  void sign();

  // "process 12 on node7" if the directory is locked. Takes no lock and writes nothing.
  static std::optional<std::string> owner(const files::Path& directory);

 private:
  files::File file_;
};

}  // namespace perdure
