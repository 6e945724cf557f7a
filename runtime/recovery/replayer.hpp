#pragma once

#include "runtime/recovery/diagnosis.hpp"
#include "runtime/recovery/fault_handler.hpp"

namespace perdure::engine {

// Watches an attempt while it computes the steps of an earlier fault again. If that was a GPU error, each
// kernel launch is checked. Once the steps have passed, it takes a checkpoint, journals that the fault was
// not reproduced, and restores full speed.
class Replayer final : public BatchHook {
 public:
  // Make it before the simulation starts, since the start's own kernels may have caused the fault.
  Replayer(std::optional<Replay> replay, bool always_check, Device& device, Stepper& stepper,
           RunOutputs& outputs, Journal& journal, FaultHandler& fault_handler);

  bool checks_kernels() const { return always_check_ || (replay_ && replay_->check_kernels); }

  std::int64_t next_stop(std::int64_t step) const override;
  bool wants_checkpoint(std::int64_t step) const override { return replay_ && step >= replay_->until; }
  void after_outputs(std::int64_t step) override;

 private:
  std::optional<Replay> replay_;
  bool always_check_;
  Gpu* gpu_;
  Stepper& stepper_;
  RunOutputs& outputs_;
  Journal& journal_;
  FaultHandler& fault_handler_;
};

}  // namespace perdure::engine
