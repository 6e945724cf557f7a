#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <thread>

#include "runtime/ranks/side_channel.hpp"
#include "runtime/recovery/rank_fault.hpp"
#include "runtime/recovery/watchdog.hpp"

// How the processes of a job end together, whatever their launcher does. The leader hears of every fault,
// journals it, and then tells all with what code to exit. Like the Watchdog, these count only time during
// which their own thread ran.
namespace perdure::engine {

// The leader's side.
class RankWatch {
 public:
  // It runs on the watch's thread, and must end the process.
  using Handler = std::function<void(int rank, const RankFault& fault)>;

  // `sockets` are those of connect_ranks.
  RankWatch(std::vector<Socket> sockets, Handler handler);
  ~RankWatch();

  int ranks() const { return static_cast<int>(members_.size()); }
  int descriptor_of(int rank) const { return members_[rank].socket.descriptor(); }
  // A rank that is silent for this long has failed.
  void set_timeout(double seconds);
  bool is_silent(int rank) const;  // for much longer than a heartbeat takes
  // The rank that the others are waiting for, if any.
  std::optional<int> laggard() const;
  // All others exit with this code: at once, or if it `is_orderly` once they have finished with MPI. From now
  // on nothing is a fault. Safe in a signal handler.
  void dismiss(int exit, bool is_orderly = false);

 private:
  struct Member {
    Socket socket;
    std::atomic<double> silence = 0;
    std::atomic<bool> is_waiting = false;
  };

  void watch();
  void hear(int rank);

  std::deque<Member> members_;
  std::atomic<double> timeout_ = Watchdog::stepping_seconds_min;
  Handler handler_;
  std::atomic<int> exit_ = -1;
  std::atomic<bool> is_done_ = false;
  std::thread thread_;
};

// The side of every other rank. It passes on a stop signal, and ends the process when the leader says so.
class LeaderLink {
 public:
  // Called if the leader is silent, before the process exits.
  using OnSilence = std::function<void(const RankFault& fault)>;

  LeaderLink(Socket socket, OnSilence on_silence);
  ~LeaderLink();

  // Waits for the leader to journal it, since a launcher may kill all once one has gone. Safe in a signal
  // handler.
  [[noreturn]] void report(const RankFault& fault) const;

 private:
  void watch();

  Socket socket_;
  OnSilence on_silence_;
  std::atomic<bool> is_done_ = false;
  std::thread thread_;
};

}  // namespace perdure::engine
