#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/ranks/communicator.hpp"

// MPI does not say when a rank has died, and may not be called from a signal handler. So each rank also has a
// TCP connection to the leader, for heartbeats and last words.
namespace perdure::engine {

class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept;
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  int descriptor() const { return descriptor_; }
  bool is_open() const { return descriptor_ >= 0; }

  // It never waits, drops what does not fit, and is safe in a signal handler.
  void send(const void* data, std::size_t bytes) const;
  // False if the connection has ended, or if these bytes take over a few seconds.
  bool receive(void* data, std::size_t bytes) const;

 private:
  int descriptor_;
};

// On all ranks. The leader gets a socket for each rank, of which its own is not open, and the others get one.
// The port is open only until then, and takes only those who know a secret that went through the
// communicator. Exit 74, on all ranks, if one cannot connect.
std::vector<Socket> connect_ranks(Communicator& ranks);

}  // namespace perdure::engine
