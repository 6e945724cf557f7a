#include "runtime/recovery/rank_watch.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <utility>

#include "runtime/os/signals.hpp"
#include "runtime/ranks/waiting.hpp"

namespace perdure::engine {
namespace {

constexpr int beat_milliseconds = 100;
constexpr double beat_seconds = 1e-3 * beat_milliseconds;
constexpr double finishing_seconds_max = 20;

// A heartbeat is one byte, so that none is ever cut in two: the rank's stop signal, and this bit.
constexpr std::uint8_t waiting_bit = 0x40, announces_more = 0xFF;

template <class Body>
void send_message(const Socket& socket, const Body& body) {
  struct __attribute__((packed)) {
    std::uint8_t first;
    std::array<std::byte, sizeof(Body)> bytes;
  } message{announces_more, std::bit_cast<std::array<std::byte, sizeof(Body)>>(body)};
  socket.send(&message, sizeof(message));
}

// From the leader: a new timeout, or else the end.
struct Notice {
  double timeout = 0;
  int exit = 0, is_orderly = 0;
};

// Counts seconds, and says when the next heartbeat is due.
class BeatClock {
 public:
  // Since the last call.
  double elapsed() {
    const double seconds = std::min(clock_.seconds(), 2 * beat_seconds);
    clock_.restart();
    since_beat_ += seconds;
    return seconds;
  }
  bool takes_beat() { return since_beat_ >= beat_seconds && std::exchange(since_beat_, 0) > 0; }

 private:
  Stopwatch clock_;
  double since_beat_ = 0;
};

// Finishing with MPI waits for all ranks, and one may die meanwhile.
void exit_unless_done(const std::atomic<bool>& is_done, int exit) {
  for (const Stopwatch waited; !is_done; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (waited.seconds() > finishing_seconds_max) _exit(exit);
  }
}

}  // namespace

RankWatch::RankWatch(std::vector<Socket> sockets, Handler handler)
    : members_(sockets.size()), handler_(std::move(handler)) {
  for (std::size_t rank = 0; rank < sockets.size(); ++rank) members_[rank].socket = std::move(sockets[rank]);
  thread_ = std::thread([this] { watch(); });
}

RankWatch::~RankWatch() {
  is_done_ = true;
  thread_.join();
}

void RankWatch::set_timeout(double seconds) {
  timeout_ = seconds;
  for (const Member& member : members_) send_message(member.socket, Notice{seconds});
}

bool RankWatch::is_silent(int rank) const {
  return members_[rank].silence > std::min(timeout_ / 2, 10 * beat_seconds);
}

std::optional<int> RankWatch::laggard() const {
  for (int rank = 1; rank < std::ssize(members_); ++rank) {
    if (is_silent(rank)) return rank;
  }
  if (threads_waiting_for_ranks == 0) return 0;
  const auto busy = std::find_if(members_.begin() + 1, members_.end(),
                                 [](const Member& member) { return !member.is_waiting; });
  return busy != members_.end() ? std::optional(static_cast<int>(busy - members_.begin())) : std::nullopt;
}

void RankWatch::dismiss(int exit, bool is_orderly) {
  exit_ = exit;
  for (const Member& member : members_) send_message(member.socket, Notice{0, exit, is_orderly ? 1 : 0});
}

void RankWatch::hear(int rank) {
  Member& member = members_[rank];
  std::uint8_t beat = 0;
  const bool is_alive = member.socket.receive(&beat, 1);
  if (is_alive && beat != announces_more) {
    member.silence = 0;
    member.is_waiting = (beat & waiting_bit) != 0;
    if (const int signal = beat & ~waiting_bit; signal != 0) ask_for_stop(signal);
    return;
  }
  RankFault fault;
  if (!is_alive || !member.socket.receive(&fault, sizeof(fault))) fault = {RankFault::Kind::killed};
  // This process was stopped for so long that the others have given it up, and journalled that.
  if (fault.kind == RankFault::Kind::silent) _exit(exit_code_for(fault));
  if (exit_ < 0) handler_(rank, fault);
}

// epoll gives events in their order, so the rank that went first is blamed, and not those that the launcher
// killed for it.
void RankWatch::watch() {
  const Socket events(epoll_create1(EPOLL_CLOEXEC));
  for (int rank = 1; rank < std::ssize(members_); ++rank) {
    epoll_event wanted{.events = EPOLLIN, .data = {.fd = rank}};
    epoll_ctl(events.descriptor(), EPOLL_CTL_ADD, members_[rank].socket.descriptor(), &wanted);
  }
  for (BeatClock clock; !is_done_ && exit_ < 0;) {
    if (epoll_event event{}; epoll_wait(events.descriptor(), &event, 1, beat_milliseconds) == 1)
      hear(event.data.fd);
    const double elapsed = clock.elapsed();
    const bool beats = clock.takes_beat();
    for (int rank = 1; rank < std::ssize(members_) && exit_ < 0; ++rank) {
      Member& member = members_[rank];
      if (const std::uint8_t beat = 0; beats) member.socket.send(&beat, 1);
      member.silence = member.silence + elapsed;
      if (member.silence > timeout_)
        handler_(rank, {.kind = RankFault::Kind::silent, .seconds = member.silence});
    }
  }
  exit_unless_done(is_done_, exit_);
}

LeaderLink::LeaderLink(Socket socket, OnSilence on_silence)
    : socket_(std::move(socket)), on_silence_(std::move(on_silence)), thread_([this] { watch(); }) {}

LeaderLink::~LeaderLink() {
  is_done_ = true;
  thread_.join();
}

void LeaderLink::report(const RankFault& fault) const {
  send_message(socket_, fault);
  for (unsigned left = 5; left > 0;) left = sleep(left);
  _exit(exit_code_for(fault));
}

void LeaderLink::watch() {
  double silence = 0, timeout = Watchdog::stepping_seconds_min;
  for (BeatClock clock; !is_done_;) {
    if (pollfd wanted{socket_.descriptor(), POLLIN, 0}; poll(&wanted, 1, beat_milliseconds) == 1) {
      std::uint8_t beat = 0;
      Notice notice;
      if (!socket_.receive(&beat, 1) || (beat == announces_more && !socket_.receive(&notice, sizeof(notice))))
        _exit(exit_code_for({RankFault::Kind::killed}));
      if (notice.is_orderly != 0) return exit_unless_done(is_done_, notice.exit);
      if (notice.timeout > 0) {
        timeout = notice.timeout;
      } else if (beat == announces_more) {
        _exit(notice.exit);
      }
      silence = 0;
    }
    // Longer than the leader waits, so that it speaks first if it can.
    silence += clock.elapsed();
    if (silence > timeout + 2) {
      const RankFault fault{.kind = RankFault::Kind::silent, .seconds = silence};
      on_silence_(fault);
      send_message(socket_, fault);
      _exit(exit_code_for(fault));
    }
    const auto beat =
        static_cast<std::uint8_t>(stop_signal() | (threads_waiting_for_ranks > 0 ? waiting_bit : 0));
    if (clock.takes_beat()) socket_.send(&beat, 1);
  }
}

}  // namespace perdure::engine
