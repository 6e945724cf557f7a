#pragma once

#include "runtime/recovery/diagnosis.hpp"
#include "runtime/recovery/fault_handler.hpp"

namespace perdure::engine {

// Sees an attempt through the steps of an earlier fault: checks kernels if that was a GPU error, and once
// they pass takes a checkpoint, journals that the fault was not reproduced, and restores full speed.
class Replayer final : public BatchHook {
 public:
  // Make it before the simulation starts, whose kernels may be the guilty ones.
  Replayer(std::optional<Replay> replay, bool always_check, Device& device, Stepper& stepper,
           RunOutputs& outputs, Journal& journal, FaultHandler& coroner);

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
  FaultHandler& coroner_;
};

}  // namespace perdure::engine
