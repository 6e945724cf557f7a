#include "tools/run/witness.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cstring>

#include "runtime/os/signals.hpp"
#include "runtime/recovery/rank_roster.hpp"
#include "tools/commands/command.hpp"
#include "tools/run/rank_brief.hpp"

namespace perdure::engine {
namespace {

class Witness final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("DIR", directory_, "The run directory");
    options.argument("PID", leader_pid_, "The leader's");
    options.argument("EPOLL", events_, "A descriptor that gives each rank as it ends");
  }

  Exit run() override {
    catch_stop_signals();
    std::optional<int> first;
    for (epoll_event event{.data = {.fd = -1}}; event.data.fd != 0;) {
      if (TEMP_FAILURE_RETRY(epoll_wait(std::stoi(events_), &event, 1, -1)) != 1) return Exit::bad_input;
      if (!first) first = int{event.data.fd};
    }
    RankPlace leader = own_place(0);
    leader.pid = std::stoi(leader_pid_);
    journal_unreported(directory_, leader, first.value_or(0), {RankFault::Kind::killed});
    return Exit::finished;
  }

 private:
  std::string directory_, leader_pid_, events_;
};

const Registered<Witness> witness_command(Topic::internal, "witness",
                                          "Journal which rank of a job died first");

}  // namespace

void start_witness(const std::string& directory, const RankWatch& watch) {
  int ends[2];  // the second stays open for as long as this process lives
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  const Socket own_end(ends[0]);
  // The events keep their order from now on, however long the witness takes to start.
  const Socket events(epoll_create1(0));
  std::vector<Socket> inherited;
  for (int rank = 0; rank < watch.ranks(); ++rank) {
    inherited.emplace_back(dup(rank == 0 ? own_end.descriptor() : watch.descriptor_of(rank)));
    epoll_event wanted{.events = EPOLLRDHUP | EPOLLONESHOT, .data = {.fd = rank}};
    epoll_ctl(events.descriptor(), EPOLL_CTL_ADD, inherited.back().descriptor(), &wanted);
  }
  std::vector<std::string> words{"perdure", "witness", directory, std::to_string(getpid()),
                                 std::to_string(events.descriptor())};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  if (const int error =
          posix_spawn(&child, "/proc/self/exe", nullptr, &attributes, arguments.data(), environ);
      error != 0)
    warn(fmt::format("the journal may not name a rank that is killed: {}", std::strerror(error)));
  posix_spawnattr_destroy(&attributes);
}

void journal_unreported(const std::string& directory, const RankPlace& leader, int rank,
                        const RankFault& fault) {
  try {
    const History history = skim_history(journal_path(directory));
    if (history.attempts.empty()) return;
    const PastAttempt& attempt = history.attempts.back();
    if (!attempt.message.empty() || rank >= std::ssize(attempt.places) ||
        attempt.places[0].pid != leader.pid || attempt.places[0].host.letters != leader.host.letters)
      return;
    const FixedText message = describe(fault, attempt.places[rank]);
    JournalEntry entry("end");
    entry.text("ending", name_of(ending_for(fault)))
        .number("step", attempt.reached)
        .number("exit", exit_code_for(fault));
    Journal(journal_path(directory))
        .add(add_blame(entry, attempt.places[rank]).text("message", message.view()));
    complain("error", message.view());
  } catch (const Failure& failure) {
    complain("warning", failure.what());
  }
}

}  // namespace perdure::engine
