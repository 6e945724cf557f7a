#pragma once

// Finds silent corruption, by comparing hashes of the state between attempts that compute the same steps.

#include <span>

#include "runtime/recovery/batch_loop.hpp"
#include "runtime/recovery/history.hpp"
#include "runtime/recovery/journal.hpp"

namespace perdure::engine {

// Recomputed steps gave other bits than the first time. Exit 70, unless a third computation is to decide.
struct FingerprintMismatch : Failure {
  FingerprintMismatch(const std::string& message, bool all_differ)
      : Failure(Exit::bug, message), all_differ(all_differ) {}
  bool all_differ;  // three computations gave three results
};

// Journals a hash of the state now and then, and checks those of earlier attempts as their steps come again.
class Fingerprints final : public BatchHook {
 public:
  // `place` is this attempt's host and device.
  Fingerprints(Stepper& stepper, Journal& journal, const History& history, std::string place);

  std::int64_t next_stop(std::int64_t step) const override;
  void after_batch(std::int64_t step, bool checkpoint) override;

  void take();  // now, unless this step has one

 private:
  std::span<const PastFingerprint> earlier_at(std::int64_t step) const;
  void outvote_others(std::int64_t step, std::uint64_t value);

  Stepper& stepper_;
  Journal& journal_;
  const History& history_;
  std::string place_;
  std::vector<PastFingerprint> earlier_;  // by step
  std::int64_t last_step_;
  Stopwatch age_, since_last_;
};

}  // namespace perdure::engine
