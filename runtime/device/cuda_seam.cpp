#include "runtime/device/cuda_seam.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/device/cuda_errors.hpp"
#include "runtime/device/gpu_choice.hpp"

namespace perdure::engine {
namespace {

std::function<void(const FatalGpuError&)> fatal_handler;

[[noreturn]] void die(const FatalGpuError& error) noexcept {
  if (fatal_handler) {
    fatal_handler(error);
  } else {
    std::fprintf(stderr, "perdure: %s\n", describe(error).c_str());
  }
  _exit(static_cast<int>(Exit::sticky));
}

std::string name_of(const CudaError& error) {
  return error.name.empty() ? "an unlisted CUDA error" : fmt::format("cudaError{}", error.name);
}

std::string advice_for(const CudaError& error, const GpuIdentity& gpu) {
  if (error.kind != CudaErrorKind::no_code) {
    return std::string(error.advice.empty() ? "Try 'perdure doctor'" : error.advice);
  }
  if (gpu.architecture < 70) return "Perdure needs a GPU of the Volta generation (sm_70) or later";
  return fmt::format(
      "This binary has no code for sm_{0} that the driver can load: use a release file, or build Perdure "
      "with "
      "-DCMAKE_CUDA_ARCHITECTURES={0}{1}, and your kernels with --arch sm_{0}",
      gpu.architecture, gpu.architecture < 75 ? " and CUDA 12" : "");
}

}  // namespace

void on_fatal_gpu_error(std::function<void(const FatalGpuError&)> handler) {
  fatal_handler = std::move(handler);
}

CudaSeam::CudaSeam(std::string_view injections) {
  while (!injections.empty()) {
    const std::string_view rule = injections.substr(0, injections.find(','));
    injections.remove_prefix(std::min(rule.size() + 1, injections.size()));
    const std::size_t colon = rule.find(':'), at = rule.find('@');
    const bool shaped = rule.starts_with("cuda") && colon < at;
    const int code = shaped ? whole_number(rule.substr(colon + 1, at - colon - 1)).value_or(0) : 0;
    const int nth = at == rule.npos ? 0 : whole_number(rule.substr(at + 1)).value_or(0);
    if (!is_error(code) || (at != rule.npos && nth == 0)) {
      fail(
          Exit::bad_input,
          "PERDURE_INJECT_CUDA: '{}' is not CALL:CODE or CALL:CODE@N, such as cudaMalloc:2 or cudaMalloc:2@1",
          rule);
    }
    injections_.push_back({std::string(rule.substr(0, colon)), code, nth});
  }
}

CudaSeam CudaSeam::from_environment() {
  const char* injections = std::getenv("PERDURE_INJECT_CUDA");
  return CudaSeam(injections ? injections : "");
}

int CudaSeam::injected(std::string_view name) {
  int code = 0;
  for (Injection& injection : injections_) {
    if (injection.call != name) continue;
    ++injection.calls;
    if (injection.nth != 0 && injection.nth != injection.calls) continue;
    code = injection.code;
    if (injection.nth != 0 || injection.calls == 1) {
      warn(fmt::format("PERDURE_INJECT_CUDA makes {} return {}", name, code));
    }
  }
  return code;
}

void CudaSeam::halt() {
  while (true) pause();
}

void CudaSeam::stop_if_sticky(const char* name, int code) const {
  if (classify_cuda_error(code).kind == CudaErrorKind::sticky) stop(name, code);
}

void CudaSeam::stop(const char* name, int code) const {
  CudaError error = classify_cuda_error(code);
  // A kernel that the driver could not load has no handle.
  if (error.name == "InvalidResourceHandle" && std::string_view(name) == "cudaFuncGetAttributes")
    error.kind = CudaErrorKind::no_code;
  const std::string what =
      fmt::format("{} returned {} ({}){}. {}", name, name_of(error), code,
                  kernel ? fmt::format(" for kernel '{}'", kernel) : "", advice_for(error, gpu));
  if (gpu.uuid.empty()) throw GpuUnavailable("no GPU is available: " + what);
  if (error.kind == CudaErrorKind::no_code)
    throw NoCodeForGpu(fmt::format("{} cannot be used: {}", describe(gpu), what), gpu);
  if (!started) throw GpuUnavailable(fmt::format("{} failed to start: {}", describe(gpu), what), gpu);
  if (error.kind == CudaErrorKind::memory) {
    throw GpuUnavailable(fmt::format("{} cannot be used: {}", describe(gpu), what), gpu);
  }
  if (error.kind == CudaErrorKind::misuse) fail(Exit::bug, "on {}, {}", describe(gpu), what);

  context_is_lost = true;
  const bool hardware = error.suspect == Suspect::hardware;
  die({.code = code,
       .name = name_of(error),
       .call = name,
       .sticky = error.kind == CudaErrorKind::sticky,
       .hardware = hardware,
       .maybe_from_mps = error.suspect == Suspect::mps || (gpu.mps && !hardware),
       .kernel = checked_step && kernel ? kernel : "",
       .step = checked_step,
       .gpu = gpu});
}

}  // namespace perdure::engine
