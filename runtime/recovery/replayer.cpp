#include "runtime/recovery/replayer.hpp"

#include <cinttypes>

#include "runtime/os/console.hpp"

namespace perdure::engine {

Replayer::Replayer(std::optional<Replay> replay, bool always_check, Device& device, Stepper& stepper,
                   RunOutputs& outputs, Journal& journal, FaultHandler& fault_handler)
    : replay_(replay),
      always_check_(always_check),
      gpu_(as_gpu(device)),
      stepper_(stepper),
      outputs_(outputs),
      journal_(journal),
      fault_handler_(fault_handler) {
  if (gpu_ != nullptr) gpu_->check_kernels(checks_kernels());
  if (!replay_) return;
  stepper_.hold_tuning(replay_->tuning);
  journal_.add(JournalEntry("replay")
                   .number("until", replay_->until)
                   .flag("check_kernels", checks_kernels())
                   .tuning(stepper_.tuning()));
  say(fmt::format("replaying up to step {}{}, to see whether the last fault comes again", replay_->until,
                  checks_kernels() ? " with kernels checked" : ""));
}

std::int64_t Replayer::next_stop(std::int64_t step) const {
  return replay_ ? std::max(replay_->until, step + 1) : never;
}

void Replayer::after_outputs(std::int64_t step) {
  if (!wants_checkpoint(step)) return;
  outputs_.flush();
  FixedText message;
  message.add("the fault was not reproduced: checkpoint at step %" PRId64 ", going on at full speed", step);
  journal_.add(JournalEntry("not_reproduced").number("step", step).text("message", message.view()));
  say(message.view());
  replay_.reset();
  stepper_.hold_tuning(std::nullopt);
  fault_handler_.end_replay();
  if (gpu_ != nullptr) gpu_->check_kernels(checks_kernels());
}

}  // namespace perdure::engine
