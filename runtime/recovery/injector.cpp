#include "runtime/recovery/injector.hpp"

#include <algorithm>
#include <set>

#include "runtime/os/console.hpp"
#include "runtime/recovery/injected_fault.hpp"

namespace perdure::engine {

Injector::Injector(const std::vector<Injection>& injections, const History& history, std::int64_t start_step,
                   Targets targets)
    : targets_(std::move(targets)) {
  std::set<std::string> spent = history.injected;
  for (Injection injection : injections) {
    if (injection.step == start_step) ++injection.step;
    if (spent.insert(injection.name).second || injection.always) pending_.push_back(std::move(injection));
  }
}

std::int64_t Injector::next_stop(std::int64_t step) const {
  std::int64_t stop = never;
  for (const Injection& injection : pending_) {
    if (injection.step - 1 > step) stop = std::min(stop, injection.step - 1);
  }
  return stop;
}

void Injector::before_batch(std::int64_t from, std::int64_t /*to*/) {
  for (const Injection& injection : pending_) {
    if (injection.step - 1 != from) continue;
    targets_.fault_handler.watchdog().expect(Activity::file_work);
    targets_.outputs.flush();
    targets_.fingerprints.take();
    const bool simulated = injection.kind <= Injection::Kind::stall && !targets_.device.is_gpu();
    targets_.journal.add(JournalEntry("inject")
                             .text("fault", injection.name)
                             .number("step", from)
                             .flag("simulated", simulated));
    complain("warning", FixedText().add("injecting %s", injection.name.c_str()).view());
    targets_.fault_handler.watchdog().expect(Activity::stepping);
    fire(injection);
  }
}

void Injector::fire(const Injection& injection) {
  const double stall_seconds =
      std::min(targets_.fault_handler.watchdog().timeout(Activity::stepping) + 5, 120.0);
  if (injection.rank != 0) {
    return targets_.order({Order::Kind::inject,
                           {injection.rank, static_cast<int>(injection.kind), injection.step,
                            static_cast<std::int64_t>(stall_seconds)}});
  }
  commit_fault(injection.kind, injection.step,
               {targets_.device, targets_.replayer.checks_kernels(), stall_seconds,
                [this](const FatalGpuError& error) { targets_.fault_handler.gpu_error(error, true); },
                targets_.flip_bit});
}

}  // namespace perdure::engine
