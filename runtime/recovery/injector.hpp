#pragma once

#include <functional>

#include "runtime/ranks/order.hpp"
#include "runtime/recovery/fingerprints.hpp"
#include "runtime/recovery/injection.hpp"
#include "runtime/recovery/replayer.hpp"

namespace perdure::engine {

// Causes the faults that --inject asks for. Earlier writes are finished first, so that the result is
// repeatable.
class Injector final : public BatchHook {
 public:
  struct Targets {
    Device& device;
    RunOutputs& outputs;
    Journal& journal;
    FaultHandler& fault_handler;
    Fingerprints& fingerprints;
    const Replayer& replayer;
    std::function<void(bool exponent)> flip_bit;
    std::function<void(const Order&)> order;  // to the other ranks
  };

  Injector(const std::vector<Injection>& injections, const History& history, std::int64_t start_step,
           Targets targets);

  std::int64_t next_stop(std::int64_t step) const override;
  void before_batch(std::int64_t from, std::int64_t to) override;

 private:
  void fire(const Injection& injection);

  std::vector<Injection> pending_;
  Targets targets_;
};

}  // namespace perdure::engine
