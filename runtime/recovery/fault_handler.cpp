#include "runtime/recovery/fault_handler.hpp"

#include <unistd.h>

#include <cinttypes>

#include "runtime/device/running_kernel.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/ranks/waiting.hpp"
#include "runtime/recovery/diagnosis.hpp"

namespace perdure::engine {

FaultHandler::FaultHandler(std::optional<double> watchdog_seconds, ProcessFaultHandler* process_handler,
                           RankRoster* roster)
    : process_handler_(process_handler),
      roster_(roster),
      log_prefix_(LogPrefix::current()),
      host_(host_name()),
      watchdog_(watchdog_seconds, [this](Activity activity, double seconds) { hang(activity, seconds); }) {
  if (process_handler_ != nullptr) {
    process_handler_->add(*this);
    return;
  }
  if (roster_ != nullptr) roster_->set_handler(this);
  if (roster_ != nullptr && roster_->watch != nullptr && watchdog_seconds)
    roster_->watch->set_timeout(*watchdog_seconds);
  on_fatal_gpu_error([this](const FatalGpuError& error) { gpu_error(error, false); });
  on_crash([this](int signal) {
    if (roster_ != nullptr && roster_->watch != nullptr) await_news_of_other_ranks();
    crash(signal);
  });
}

FaultHandler::~FaultHandler() {
  if (process_handler_ != nullptr) {
    process_handler_->remove(*this);
    return;
  }
  if (roster_ != nullptr) roster_->set_handler(nullptr);
  on_crash({});
  on_fatal_gpu_error({});
}

void FaultHandler::open(Journal& journal, const History& history, std::int64_t step,
                        std::string sanitizer_command) {
  history_ = &history;
  sanitizer_command_ = std::move(sanitizer_command);
  reached_ = batch_first_ = batch_last_ = step;
  replaying_ = true;
  journal_ = &journal;
  watchdog_.set_patience(watchdog_patience(history));
}

void FaultHandler::before_batch(std::int64_t from, std::int64_t to) {
  batch_first_ = from + 1;
  batch_last_ = to;
}

void FaultHandler::after_batch(std::int64_t step, bool /*checkpoint*/) { reached_ = step; }

bool FaultHandler::has_seen_before(Ending ending, std::int64_t step) const {
  return replaying_ && repeats(*history_, ending, step);
}

JournalEntry FaultHandler::last_entry(Ending ending, std::optional<int> exit, std::string_view message,
                                      std::optional<std::int64_t> fault_step) const {
  JournalEntry entry("end");
  entry.text("ending", name_of(ending)).number("step", reached_);
  if (exit) entry.number("exit", *exit);
  if (is_replayed(ending) || ending == Ending::hang) {
    entry.number("first_suspect_step", fault_step.value_or(batch_first_));
    entry.number("last_suspect_step", fault_step.value_or(batch_last_));
  }
  if (shared_) entry.flag("shared", true);
  if (ending == Ending::gpu_error && stepper_ != nullptr && !shared_) entry.tuning(stepper_->tuning());
  return entry.text("message", message);
}

// If another attempt is under way, it may have caused the fault, which is then no evidence against this one.
void FaultHandler::look_for_other_attempts(int exit) {
  if (process_handler_ == nullptr) return;
  process_handler_->begin_exit(exit);
  process_handler_->for_each(
      [this](const FaultHandler& other) { shared_ = shared_ || (&other != this && other.is_open()); });
}

// Only the first caller returns. A later one waits for the first to end the process.
void FaultHandler::claim_ending(int exit) {
  if (process_handler_ != nullptr) return watchdog_.exit_soon(exit);
  if (closed_with_ >= 0) {  // only the clearing up went wrong
    dismiss_ranks(closed_with_);
    _exit(closed_with_);
  }
  if (!claimed_.exchange(true)) return watchdog_.exit_soon(exit);
  sleep(2);
  _exit(exit);
}

void FaultHandler::record(const JournalEntry& entry) {
  if (is_open()) journal_.load()->try_add(entry);
}

JournalEntry FaultHandler::blaming(std::optional<int> rank, JournalEntry entry) const {
  return roster_ != nullptr && rank ? add_blame(entry, roster_->places[*rank]) : entry;
}

void FaultHandler::add_place(FixedText& message, std::optional<int> rank) const {
  if (roster_ == nullptr) {
    message.add(" on host %s", host_.c_str());
  } else if (rank) {
    message.add(" in rank %d on host %s", *rank, roster_->places[*rank].host.c_str());
  }
}

void FaultHandler::dismiss_ranks(int exit) const {
  if (roster_ != nullptr && roster_->watch != nullptr) roster_->watch->dismiss(exit);
}

template <class AddFacts>
void FaultHandler::record_for_other_attempts(Ending ending, int exit, std::string_view message,
                                             const AddFacts& add_facts) {
  if (!shared_) return;
  FixedText notice;
  notice.add("ended with the process that it shared; %s reports: %.*s",
             log_prefix_ != nullptr ? log_prefix_ : "another run", static_cast<int>(message.size()),
             message.data());
  process_handler_->for_each([&](FaultHandler& other) {
    if (&other == this) return;
    other.shared_ = true;
    other.record(add_facts(other.last_entry(ending, exit, notice.view())));
  });
}

void FaultHandler::gpu_error(FatalGpuError error, bool simulated, int rank) {
  constexpr int restart = static_cast<int>(Exit::sticky);
  look_for_other_attempts(restart);
  if (shared_) {
    error.kernel.clear();
    error.step.reset();
  }
  const FaultSite site{error.step.value_or(batch_first_), error.step.value_or(batch_last_), error.kernel,
                       error.hardware, error.maybe_from_mps};
  const bool bug = replaying_ && blames_kernel(*history_, site, error.gpu.uuid, has_other_gpu_);
  const int exit = bug ? static_cast<int>(Exit::bug) : restart;
  const int process_exit = process_handler_ != nullptr ? restart : exit;
  claim_ending(process_exit);

  FixedText message;
  message.add("%s%s; steps %" PRId64 " to %" PRId64, simulated ? "(simulated) " : "", describe(error).c_str(),
              site.first_step, site.last_step);
  add_place(message, rank);
  if (bug) {
    message.add(". The kernel %s has faulted at step %" PRId64
                " again, so it has a bug. To find the line:\n  %s",
                error.kernel.c_str(), site.last_step, sanitizer_command_.c_str());
  }
  complain("error", message.view());
  const auto with_facts = [&](JournalEntry entry) {
    return entry.text("error", error.name)
        .number("code", error.code)
        .text("kernel", error.kernel)
        .flag("sticky", error.sticky)
        .flag("hardware", error.hardware)
        .flag("maybe_from_mps", error.maybe_from_mps)
        .flag("simulated", simulated);
  };
  record(blaming(rank, with_facts(last_entry(Ending::gpu_error, exit, message.view(), error.step))));
  record_for_other_attempts(Ending::gpu_error, exit, message.view(), with_facts);
  dismiss_ranks(process_exit);
  _exit(process_exit);
}

void FaultHandler::hang(Activity activity, double seconds) {
  constexpr int exit = static_cast<int>(Exit::hang);
  look_for_other_attempts(exit);
  claim_ending(exit);
  const LogPrefix log_prefix(log_prefix_);
  FixedText message;
  message.add("hang: no progress for ").add_duration(seconds);
  const std::optional<int> rank = roster_ != nullptr ? roster_->laggard() : std::nullopt;
  message.add(" while %s, after step %" PRId64, name_of(activity), reached_.load());
  add_place(message, rank);
  message.add("; if the work is only slow, raise --watchdog");
  record(blaming(rank, last_entry(Ending::hang, exit, message.view())));
  record_for_other_attempts(Ending::hang, exit, message.view(), std::identity());
  complain("error", message.view());
  dismiss_ranks(exit);
  _exit(exit);
}

void FaultHandler::crash(int signal, const RunningKernel& kernel, int rank) {
  look_for_other_attempts(128 + signal);
  const bool bug = !shared_ && has_seen_before(Ending::crash, batch_last_);
  const int exit = bug ? static_cast<int>(Exit::bug) : 128 + signal;
  claim_ending(process_handler_ != nullptr ? 128 + signal : exit);
  FixedText message;
  message.add("crashed with %s after step %" PRId64, signal_name(signal), reached_.load());
  add_place(message, rank);
  if (kernel.name != nullptr && !shared_)
    message.add(", in kernel %s at step %" PRId64, kernel.name, kernel.step.value_or(reached_));
  if (bug) message.add(", again and without progress: this is a bug, in a kernel or in Perdure");
  complain("error", message.view());
  const auto with_facts = [&](JournalEntry entry) { return entry.text("signal", signal_name(signal)); };
  record(blaming(rank, with_facts(last_entry(Ending::crash, exit, message.view()))));
  record_for_other_attempts(Ending::crash, exit, message.view(), with_facts);
  dismiss_ranks(exit);
  if (bug && process_handler_ == nullptr) _exit(exit);
}

void FaultHandler::end_for_rank(int rank, const RankFault& fault) {
  const RankPlace& place = roster_->places[rank];
  const int exit = exit_code_for(fault);
  if (fault.kind == RankFault::Kind::gpu_error) gpu_error(fault.gpu_error(place), fault.simulated, rank);
  if (fault.kind == RankFault::Kind::crash) {
    const char* kernel = fault.kernel.c_str();
    crash(fault.code, {*kernel != '\0' ? kernel : nullptr, fault.known_step()}, rank);
  } else {
    claim_ending(exit);
    const FixedText message = describe(fault, place);
    record(blaming(rank, last_entry(ending_for(fault), exit, message.view())));
    complain("error", message.view());
    dismiss_ranks(exit);
  }
  _exit(exit);
}

}  // namespace perdure::engine
