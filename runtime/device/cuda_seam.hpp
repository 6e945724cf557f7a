#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/gpu.hpp"

namespace perdure::engine {

// The one place where CUDA's results are read, and so the place where false ones are injected.
class CudaSeam {
 public:
  // Injections are CALL:CODE or CALL:CODE@N, with commas between; anything else is exit 2.
  explicit CudaSeam(std::string_view injections);
  static CudaSeam from_environment();

  // For a call whose failure the caller may survive. No caller survives a sticky error.
  template <class Call>
  int attempt(const char* name, Call call) {
    halt_if_lost();
    int code = injections_.empty() ? 0 : injected(name);
    if (code == 0) code = call();
    if (is_error(code)) stop_if_sticky(name, code);
    return code;
  }

  // False if a query answers "not ready".
  template <class Call>
  bool check(const char* name, Call call) {
    const int code = attempt(name, call);
    if (is_error(code)) stop(name, code);
    return code == 0;
  }

  // Until `started`, every error is GpuUnavailable. After it, an error that leaves the context in doubt ends
  // the process with exit 80; the others throw.
  [[noreturn]] void stop(const char* name, int code) const;

  // Before any CUDA call. Once a thread has met a fatal error, the others wait here for the process to end.
  static void halt_if_lost() {
    if (context_is_lost.load(std::memory_order_relaxed)) halt();
  }

  GpuIdentity gpu;
  bool started = false;
  const char* kernel = nullptr;              // while one is being launched
  std::optional<std::int64_t> checked_step;  // while nothing else can be running

 private:
  struct Injection {
    std::string call;
    int code;
    std::int64_t nth;  // 0 for every call
    std::int64_t calls = 0;
  };

  static constexpr int not_ready = 600;
  static bool is_error(int code) { return code != 0 && code != not_ready; }

  static inline std::atomic<bool> context_is_lost = false;
  [[noreturn]] static void halt();

  int injected(std::string_view name);
  void stop_if_sticky(const char* name, int code) const;

  std::vector<Injection> injections_;
};

}  // namespace perdure::engine

#define PERDURE_CUDA_CHECK(seam, function, ...) (seam).check(#function, [&] { return function(__VA_ARGS__); })
#define PERDURE_CUDA_ATTEMPT(seam, function, ...) \
  (seam).attempt(#function, [&] { return function(__VA_ARGS__); })
