#pragma once

#include <optional>
#include <string>
#include <thread>

#include "runtime/os/files.hpp"

// A file that names a directory's owner and is touched while that process lives. It does between hosts what
// the kernel's locks do within one: a cluster's file system may lack those, or keep them for a dead node.
namespace perdure::engine {

// What a lease file says of the process that holds it.
struct LeaseHolder {
  enum class State {
    alive,    // a process of this host that has the file open
    recent,   // touched lately, by a process that cannot be seen from here
    expired,  // not touched lately
    dead,     // a process of this host that has ended
  };
  State state;
  std::string name;  // "process 12 on node7"; empty if the file is still to be written
  double touched;    // in seconds since 1970

  bool may_live() const { return state == State::alive || state == State::recent; }
};

// Nothing if there is no such file. `now` is best taken from the file system's clock.
std::optional<LeaseHolder> read_lease(const files::Path& path, double now);

// Sets a file's time of change to the present by its file system's clock, and returns that.
double touch(const files::File& file);

// "process 12 on node7", for this process.
std::string process_signature();

class Lease {
 public:
  // Returns false if the file exists. Otherwise this process holds the lease until destruction; if another
  // process takes it over, as from one that was suspended, this process exits with 73.
  bool take(const files::Path& path);
  // Replaces a dead process's lease. That is put back at destruction unless `commit` was called, so that a
  // start that is refused leaves the directory as it found it.
  bool take_from_dead(const files::Path& path);
  void commit();
  ~Lease();

 private:
  std::optional<files::File> file_;
  files::Path displaced_;  // where the dead process's lease waits, if any
  std::jthread toucher_;
};

}  // namespace perdure::engine
