#include "runtime/recovery/injector.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "runtime/os/console.hpp"

namespace perdure::engine {
namespace {

using Kind = Injection::Kind;

// The error that a GPU would have reported, for a run on the CPU.
FatalGpuError simulated_error(GpuFault fault) {
  const auto error = [](int code, const char* name, const char* kernel) {
    return FatalGpuError{.code = code, .name = name, .call = "a rehearsal", .sticky = true, .kernel = kernel};
  };
  switch (fault) {
    case GpuFault::misaligned_address:
      return error(716, "cudaErrorMisalignedAddress", "injected_misaligned_address");
    case GpuFault::trap: return error(719, "cudaErrorLaunchFailure", "injected_trap");
    default: return error(700, "cudaErrorIllegalAddress", "injected_illegal_address");
  }
}

void crash_without_core() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  std::raise(SIGSEGV);
}

}  // namespace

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
    const bool simulated = injection.kind <= Kind::stall && !targets_.device.is_gpu();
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
  switch (injection.kind) {
    case Kind::sticky: return fault_gpu(GpuFault::illegal_address, injection.step);
    case Kind::misaligned: return fault_gpu(GpuFault::misaligned_address, injection.step);
    case Kind::trap: return fault_gpu(GpuFault::trap, injection.step);
    case Kind::stall: return fault_gpu(GpuFault::stall, injection.step);
    case Kind::kill: std::raise(SIGKILL); return;
    case Kind::crash: return crash_without_core();
    case Kind::flip_exponent: return targets_.flip_bit(true);
    case Kind::flip_low: return targets_.flip_bit(false);
  }
}

void Injector::fault_gpu(GpuFault fault, std::int64_t step) {
  const double stall_seconds =
      std::min(targets_.fault_handler.watchdog().timeout(Activity::stepping) + 5, 120.0);
  if (Gpu* gpu = as_gpu(targets_.device)) {
    gpu->set_step(step);
    gpu->provoke(fault, stall_seconds);
    gpu->synchronize();
  } else if (fault == GpuFault::stall) {
    std::this_thread::sleep_for(std::chrono::duration<double>(stall_seconds));
  } else {
    FatalGpuError error = simulated_error(fault);
    if (targets_.replayer.checks_kernels()) {
      error.step = step;
    } else {
      error.kernel.clear();
    }
    targets_.fault_handler.gpu_error(error, true);
  }
}

}  // namespace perdure::engine
