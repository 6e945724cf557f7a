// How an attempt steps and ends.

#include "tools/run/attempt.hpp"

#include "runtime/os/console.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/recovery/injector.hpp"
#include "runtime/recovery/progress.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/run/leader.hpp"
#include "tools/run/replay_proof.hpp"

namespace perdure::engine {

using State = BatchLoop::State;

namespace {

// A system that condenses outgrows its neighbour lists again and again. A checkpoint at the last step that
// the previous attempt got through keeps each restart from computing all the same steps once more.
class CheckpointBeforeOutgrowing final : public BatchHook {
 public:
  explicit CheckpointBeforeOutgrowing(const History& history) {
    if (!history.attempts.empty() && history.attempts.back().ending == Ending::capacity)
      step_ = history.attempts.back().reached;
  }
  std::int64_t next_stop(std::int64_t step) const override { return step < step_ ? step_ : never; }
  bool wants_checkpoint(std::int64_t step) const override { return step == step_; }

 private:
  std::int64_t step_ = never;
};

// The other ranks check their kernels for as long as the leader does.
class CheckKernelsOfRanks final : public BatchHook {
 public:
  CheckKernelsOfRanks(Leader* leader, const Replayer& replayer) : leader_(leader), replayer_(replayer) {
    tell();
  }

  void before_batch(std::int64_t /*from*/, std::int64_t /*to*/) override { tell(); }

 private:
  void tell() {
    if (leader_ == nullptr || checks_ == replayer_.checks_kernels()) return;
    checks_ = !checks_;
    leader_->give({Order::Kind::check_kernels, {checks_ ? 1 : 0}});
  }

  Leader* leader_;
  const Replayer& replayer_;
  bool checks_ = false;
};

Ending ending_of(const Failure& failure) {
  return failure.code() == Exit::gpu_unavailable ? Ending::gpu_unavailable : Ending::error;
}

std::string ending_message(State state, std::int64_t step) {
  if (state == State::finished) return fmt::format("finished at step {}", step);
  if (state == State::paused)
    return fmt::format("ran alone without a fault to step {}, and will share again", step);
  return fmt::format("stopped by {} with a checkpoint at step {}",
                     state == State::signalled ? signal_name(stop_signal()) : "the wall time", step);
}

}  // namespace

Attempt::Attempt(const RunRequest& request, std::optional<DirectoryLock>& lock)
    : request_(request),
      config_(request.config),
      lock_(lock),
      fault_handler_(request.watchdog_seconds,
                     request.sweep_context != nullptr ? &request.sweep_context->process_handler() : nullptr,
                     request.leader != nullptr ? &request.leader->roster() : nullptr) {}

Attempt::~Attempt() {
  fault_handler_.watchdog().watch_files({});
  if (request_.leader != nullptr) request_.leader->end_attempt(planned_ ? &simulation() : nullptr);
}

std::optional<Exit> Attempt::run() {
  prepare();
  if (request_.only_checks) {
    if (!was_finished()) refuse_dropped_overrides();
    say(fmt::format("this config would {} step {} of {}",
                    resumed_digest_.empty() ? "start at" : "resume from", first_step_, final_step_));
    return Exit::finished;
  }
  if (was_finished()) {
    refresh_results();
    if (!history_.proof.empty()) say(history_.proof);
    say(fmt::format("already finished at step {}; digest {}", final_step_, resumed_digest_));
    return Exit::finished;
  }
  refuse_dropped_overrides();
  if (request_.sweep_context != nullptr && !request_.sweep_context->admit(*planned_)) return Exit::stopped;
  open_journal();
  try {
    const bool resumed = !resumed_digest_.empty();
    // Only the last attempt's clearing up was cut short. A replay has its proof to finish.
    if (resumed && first_step_ == final_step_ && !evidence_) {
      open_files();
      return conclude(State::finished);
    }
    if (resumed && stop_signal() != 0) return conclude(State::signalled);
    if (request_.sweep_context == nullptr) say(describe_plan(config_, *planned_));
    open_device();
    if (request_.sweep_context != nullptr) request_.sweep_context->opened(*device_);
    open_files();
    if (request_.leader != nullptr) begin_other_ranks();
    return conclude(step());
  } catch (...) {
    handle_failure();
    return std::nullopt;
  }
}

void Attempt::write_first_step() {
  if (!origin_row_) return files_->write(first_step_, true);
  if (origin_row_->empty() && config_.thermo.schedule.has(first_step_)) {
    note(fmt::format("thermo.csv has no row for step {}: the checkpoint there holds none, and is the oldest",
                     first_step_));
  }
  files_->write_first(*origin_row_);
}

State Attempt::step() {
  Watchdog& watchdog = fault_handler_.watchdog();
  fault_handler_.follow(simulation());
  Replayer replayer(replay_, request_.check_kernels, *device_, simulation(), *files_, *journal_,
                    fault_handler_);
  CheckKernelsOfRanks checks_of_ranks(request_.leader, replayer);
  watchdog.expect(Activity::starting);
  simulation().start(*device_, {.separate_buffers = self_.separate_buffers});
  watchdog.expect(Activity::file_work);
  if (request_.leader != nullptr) request_.leader->drop_state();
  std::optional<ReplayProof> proof;
  if (evidence_) {
    for (const std::string& doubt : evidence_->doubts)
      note(doubt + "; the proof will tell whether that matters");
    proof.emplace(*evidence_, simulation(), *files_, self_.place(), resumed_digest_.empty() && !origin_row_);
  }
  if (resumed_digest_.empty()) write_first_step();

  const auto flip = [this](bool exponent) {
    has_flipped_bit_ = true;
    simulation().flip(exponent ? Simulation::Bit::exponent : Simulation::Bit::low);
  };
  const auto order_fault = [this](const Order& order) {
    has_flipped_bit_ |= static_cast<Injection::Kind>(order.values[1]) >= Injection::Kind::flip_exponent;
    request_.leader->give(order);
  };
  Fingerprints fingerprints(simulation(), *journal_, history_, self_.place());
  Injector injector(
      request_.injections, history_, config_.model.start_step,
      {*device_, *files_, *journal_, fault_handler_, fingerprints, replayer, flip, order_fault});
  Progress progress(std::min(steps_of(config_).first, first_step_), first_step_, final_step_,
                    planned_->particles);
  const LoopSchedule schedule{config_.checkpoint.every_steps.value_or(0),
                              config_.checkpoint.every_seconds,
                              request_.deadline,
                              !request_.is_trial_alone ? never
                              : replay_                ? replay_->until
                                                       : 0,
                              config_.checkpoint.keep_every,
                              final_step_};
  CheckpointBeforeOutgrowing before_outgrowing(history_);
  std::vector<BatchHook*> hooks{&fault_handler_, &checks_of_ranks, &injector,
                                &fingerprints,   &replayer,        &before_outgrowing};
  if (proof) hooks.push_back(&*proof);
  if (request_.sweep_context == nullptr) hooks.push_back(&progress);
  BatchLoop loop(simulation(), *files_, watchdog, schedule, std::move(hooks));
  journal_->add(JournalEntry("stepping").number("step", first_step_));
  const Stopwatch stepping;
  const std::optional<DomainLoad> first_load = simulation().domain_load();
  const State state = loop.run();
  if (const std::optional<DomainLoad> load = simulation().domain_load(); load && first_load) {
    report_load(*first_load, *load, static_cast<double>(planned_->particles) / planned_->domains,
                simulation().step() - first_step_, stepping.seconds(), *journal_);
  }
  if (!proof || state != State::finished) return state;
  files_->flush();
  if (const State end = proof->complete(watchdog, request_.deadline); end != State::finished) return end;
  journal_->add(JournalEntry("proof").text("message", proof->statement()));
  say(proof->statement());
  return State::finished;
}

Exit Attempt::conclude(State state) {
  fault_handler_.watchdog().expect(Activity::file_work);
  if (files_) store_->close();
  if (Gpu* gpu = device_ ? as_gpu(*device_) : nullptr; gpu != nullptr && request_.time_kernels) {
    say(format_kernel_times(gpu->kernel_times()));
  }
  const bool finished = state == State::finished;
  const std::int64_t step = device_ ? std::min(simulation().step(), final_step_) : first_step_;
  const std::string& digest =
      files_ && !files_->last_digest().empty() ? files_->last_digest() : resumed_digest_;
  const std::string message = ending_message(state, step);
  const Exit exit = finished ? Exit::finished : Exit::stopped;
  journal_->add(
      fault_handler_
          .last_entry(finished ? Ending::finished : Ending::stopped, static_cast<int>(exit), message)
          .text("digest", digest));
  fault_handler_.close(exit);
  say(fmt::format("{}; digest {}{}", message, digest,
                  finished || request_.sweep_context != nullptr ? "" : "; the same command resumes"));
  return exit;
}

void Attempt::handle_failure() {
  try {
    throw;
  } catch (const Instability& blow_up) {
    const bool may_be_hardware = (device_ && device_->is_gpu()) || has_flipped_bit_;
    const bool in_doubt = may_be_hardware && !fault_handler_.has_seen_before(Ending::unstable, blow_up.step);
    end_in_failure(Ending::unstable, blow_up, in_doubt, blow_up.step,
                   [&](JournalEntry& entry) { entry = fault_handler_.blaming(blow_up.rank, entry); });
  } catch (const Corruption& corruption) {
    end_in_failure(Ending::corruption, corruption,
                   !fault_handler_.has_seen_before(Ending::corruption, corruption.step));
  } catch (const FingerprintMismatch& mismatch) {
    end_in_failure(Ending::mismatch, mismatch, !mismatch.all_differ);
  } catch (const CapacityOutgrown& outgrown) {
    end_in_failure(Ending::capacity, outgrown, false, {},
                   [&](JournalEntry& entry) { entry.number("neighbors_needed", outgrown.needed); });
  } catch (const DomainOutgrown& outgrown) {
    end_in_failure(Ending::capacity, outgrown, false, {}, [this](JournalEntry& entry) {
      entry.number("domain_enlargements", history_.domain_enlargements + 1);
    });
  } catch (const NoCodeForGpu& no_code) {
    end_in_failure(Ending::error, no_code);
  } catch (const RankFailure& failure) {
    end_in_failure(ending_of(failure), failure, false, {},
                   [&](JournalEntry& entry) { entry = fault_handler_.blaming(failure.rank, entry); });
  } catch (...) {
    const Failure failure = current_failure();
    end_in_failure(ending_of(failure), failure, false, {}, [&](JournalEntry& entry) {
      if (failure.code() == Exit::gpu_unavailable) entry = fault_handler_.blaming(0, entry);
    });
  }
}

void Attempt::end_in_failure(Ending ending, const Failure& failure, bool in_doubt,
                             std::optional<std::int64_t> fault_step,
                             const std::function<void(JournalEntry&)>& add_facts) {
  fault_handler_.watchdog().expect(Activity::file_work);
  try {
    // The frames that led to a blow-up are worth showing; otherwise the next attempt writes them again.
    if (files_) ending == Ending::unstable && !in_doubt ? store_->close() : store_->wait();
  } catch (const std::exception& second) {
    if (std::string_view(second.what()) != failure.what()) complain("warning", second.what());
  }
  const auto exit = in_doubt ? std::nullopt : std::optional(static_cast<int>(failure.code()));
  JournalEntry entry = fault_handler_.last_entry(ending, exit, failure.what(), fault_step);
  if (add_facts) add_facts(entry);
  if (!in_doubt) {
    journal_->try_add(entry);
    fault_handler_.close(failure.code());
    if (dynamic_cast<const NoCodeForGpu*>(&failure) != nullptr) throw;  // which ends a whole sweep
    throw Failure(failure.code(), failure.what());
  }
  journal_->add(entry);  // without it the next attempt would be in doubt again
  fault_handler_.close(Exit::sticky);
  complain("warning",
           fmt::format("{}. The hardware may be to blame, so these steps are computed again from the "
                       "last checkpoint",
                       failure.what()));
}

}  // namespace perdure::engine
