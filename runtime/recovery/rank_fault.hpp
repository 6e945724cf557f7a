#pragma once

#include <csignal>
#include <cstdint>
#include <string_view>

#include "runtime/device/gpu.hpp"
#include "runtime/device/running_kernel.hpp"
#include "runtime/recovery/history.hpp"

namespace perdure::engine {

// Why a rank cannot go on. It travels as plain bytes.
struct RankFault {
  enum class Kind { gpu_error, crash, failure, killed, silent };

  Kind kind = Kind::failure;
  int code = 0;            // of CUDA, of the signal, or to exit with
  std::int64_t step = -1;  // if known, as is the kernel
  ShortText<128> kernel;
  ShortText<1024> message;  // of a failure
  // Of a FatalGpuError.
  ShortText<128> name, call;
  bool sticky = false, hardware = false, maybe_from_mps = false, simulated = false;
  double seconds = 0;  // of silence

  static RankFault of(const FatalGpuError& error, bool simulated) {
    return {
        Kind::gpu_error, error.code,   error.step.value_or(-1), error.kernel,         {},       error.name,
        error.call,      error.sticky, error.hardware,          error.maybe_from_mps, simulated};
  }

  static RankFault of(const Failure& failure) {
    return {.code = static_cast<int>(failure.code()), .message = std::string_view(failure.what())};
  }

  static RankFault of_crash(int signal, const RunningKernel& kernel) {
    return {Kind::crash, signal, kernel.step.value_or(-1),
            std::string_view(kernel.name != nullptr ? kernel.name : "")};
  }

  std::optional<std::int64_t> known_step() const { return step >= 0 ? std::optional(step) : std::nullopt; }

  FatalGpuError gpu_error(const RankPlace& place) const {
    return {code,
            name.c_str(),
            call.c_str(),
            sticky,
            hardware,
            maybe_from_mps,
            kernel.c_str(),
            known_step(),
            {.index = place.gpu_index,
             .assigned = place.gpus,
             .name = place.device.c_str(),
             .uuid = place.uuid.c_str()}};
  }
};

// With which the job ends, unless the journal shows a bug.
inline int exit_code_for(const RankFault& fault) {
  switch (fault.kind) {
    case RankFault::Kind::gpu_error: return static_cast<int>(Exit::sticky);
    case RankFault::Kind::crash: return 128 + fault.code;
    case RankFault::Kind::killed: return 128 + SIGKILL;
    case RankFault::Kind::silent: return static_cast<int>(Exit::hang);
    case RankFault::Kind::failure: break;
  }
  return fault.code;
}

// Of a failure, a kill or a silence.
inline Ending ending_for(const RankFault& fault) {
  return fault.kind == RankFault::Kind::killed   ? Ending::none
         : fault.kind == RankFault::Kind::silent ? Ending::hang
                                                 : Ending::error;
}

}  // namespace perdure::engine
