#pragma once

#include <atomic>

#include "runtime/device/gpu.hpp"
#include "runtime/recovery/batch_loop.hpp"
#include "runtime/recovery/history.hpp"
#include "runtime/recovery/journal.hpp"
#include "runtime/recovery/process_fault_handler.hpp"
#include "runtime/recovery/rank_roster.hpp"

namespace perdure::engine {

// Follows an attempt's progress, and prints and journals how it ended. While it lives, it handles the faults
// that must not unwind the stack: fatal GPU errors, host crashes and hangs. If several come at once, it
// reports the first.
class FaultHandler final : public BatchHook {
 public:
  // `process_handler` is given if the process runs other attempts too, which a fault then ends as well.
  // `roster` is given if other ranks share this attempt.
  explicit FaultHandler(std::optional<double> watchdog_seconds,
                        ProcessFaultHandler* process_handler = nullptr, RankRoster* roster = nullptr);
  ~FaultHandler() override;

  Watchdog& watchdog() { return watchdog_; }

  // A fault before this call is printed but not journalled. The journal and the history must outlive the
  // handler.
  void open(Journal& journal, const History& history, std::int64_t step, std::string sanitizer_command);
  // If a GPU error ends the attempt, the journal gets this stepper's tuning.
  void follow(const Stepper& stepper) { stepper_ = &stepper; }
  void set_has_other_gpu(bool has) { has_other_gpu_ = has; }
  // The steps of earlier faults have passed, so a fault from here on is a new one.
  void end_replay() { replaying_ = false; }

  void before_batch(std::int64_t from, std::int64_t to) override;
  void after_batch(std::int64_t step, bool checkpoint) override;

  bool has_seen_before(Ending ending, std::int64_t step) const;
  // Begins the attempt's last journal entry. Without an exit code, the process goes on to a replay.
  JournalEntry last_entry(Ending ending, std::optional<int> exit, std::string_view message,
                          std::optional<std::int64_t> fault_step = {}) const;
  // Call this once the ending is journalled. If clearing up hangs or crashes, the process leaves with this
  // code.
  void close(Exit exit) { closed_with_ = static_cast<int>(exit); }

  [[noreturn]] void gpu_error(FatalGpuError error, bool simulated, int rank = 0);
  void crash(int signal, const RunningKernel& kernel = running_kernel(), int rank = 0);
  [[noreturn]] void end_for_rank(int rank, const RankFault& fault);
  // Names the rank, if there is one and the attempt is shared.
  JournalEntry blaming(std::optional<int> rank, JournalEntry entry) const;
  bool is_open() const { return journal_ != nullptr && closed_with_ < 0; }

 private:
  void hang(Activity activity, double seconds);
  void look_for_other_attempts(int exit);
  void claim_ending(int exit);
  void record(const JournalEntry& entry);
  void add_place(FixedText& message, std::optional<int> rank) const;
  void dismiss_ranks(int exit) const;
  template <class AddFacts>
  void record_for_other_attempts(Ending ending, int exit, std::string_view message,
                                 const AddFacts& add_facts);

  ProcessFaultHandler* const process_handler_;
  RankRoster* const roster_;
  const char* const log_prefix_;
  const std::string host_;
  std::atomic<Journal*> journal_ = nullptr;
  const History* history_ = nullptr;
  const Stepper* stepper_ = nullptr;
  std::string sanitizer_command_;
  bool has_other_gpu_ = false;
  std::atomic<bool> replaying_ = false, claimed_ = false, shared_ = false;
  std::atomic<int> closed_with_ = -1;
  std::atomic<std::int64_t> reached_ = 0, batch_first_ = 0, batch_last_ = 0;
  Watchdog watchdog_;
};

}  // namespace perdure::engine
