#include "runtime/recovery/injected_fault.hpp"

#include <sys/resource.h>

#include <csignal>
#include <thread>

namespace perdure::engine {
namespace {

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

void fault_gpu(GpuFault fault, std::int64_t step, const FaultVictim& victim) {
  if (Gpu* gpu = as_gpu(victim.device)) {
    gpu->set_step(step);
    gpu->provoke(fault, victim.stall_seconds);
    gpu->synchronize();
  } else if (fault == GpuFault::stall) {
    std::this_thread::sleep_for(std::chrono::duration<double>(victim.stall_seconds));
  } else {
    FatalGpuError error = simulated_error(fault);
    if (victim.checks_kernels) {
      error.step = step;
    } else {
      error.kernel.clear();
    }
    victim.on_simulated_error(error);
  }
}

}  // namespace

void commit_fault(Injection::Kind kind, std::int64_t step, const FaultVictim& victim) {
  using Kind = Injection::Kind;
  switch (kind) {
    case Kind::sticky: return fault_gpu(GpuFault::illegal_address, step, victim);
    case Kind::misaligned: return fault_gpu(GpuFault::misaligned_address, step, victim);
    case Kind::trap: return fault_gpu(GpuFault::trap, step, victim);
    case Kind::stall: return fault_gpu(GpuFault::stall, step, victim);
    case Kind::kill: std::raise(SIGKILL); return;
    case Kind::crash: return crash_without_core();
    case Kind::flip_exponent: return victim.flip_bit(true);
    case Kind::flip_low: return victim.flip_bit(false);
  }
}

}  // namespace perdure::engine
