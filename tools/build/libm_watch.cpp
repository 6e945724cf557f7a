// The program's own definitions of libm's inexact functions override the shared library's. Each notes the
// kernel that calls it and passes the call on, so that std::exp in a kernel is found without a GPU.

#include "tools/build/libm_watch.hpp"

#include <dlfcn.h>

#include <atomic>

#include "runtime/device/running_kernel.hpp"

namespace perdure::engine {
namespace {

std::atomic<const char*> first_kernel = nullptr, first_function = nullptr;

void note(const char* function) {
  const char* kernel = running_kernel().name;
  const char* none = nullptr;
  if (kernel != nullptr && first_kernel == nullptr && first_kernel.compare_exchange_strong(none, kernel))
    first_function = function;
}

// Looked up on first use: a library's constructor may call one before ours have run.
void* in_libm(const char* function) {
  void* found = dlsym(RTLD_NEXT, function);
  return found != nullptr ? found : dlsym(dlopen("libm.so.6", RTLD_NOW), function);
}

}  // namespace

std::optional<LibmCall> first_libm_call() {
  if (first_function == nullptr) return std::nullopt;
  return LibmCall{first_kernel.load(), first_function.load()};
}

#define PERDURE_WATCH(Result, symbol, function, parameters, arguments)                 \
  Result watched_##symbol parameters __asm__(#symbol);                                 \
  Result watched_##symbol parameters {                                                 \
    static const auto real = reinterpret_cast<Result(*) parameters>(in_libm(#symbol)); \
    note(#function);                                                                   \
    return real arguments;                                                             \
  }
#define PERDURE_WATCH_UNARY(name)                    \
  PERDURE_WATCH(double, name, name, (double x), (x)) \
  PERDURE_WATCH(float, name##f, name, (float x), (x))
#define PERDURE_WATCH_BINARY(name)                                \
  PERDURE_WATCH(double, name, name, (double x, double y), (x, y)) \
  PERDURE_WATCH(float, name##f, name, (float x, float y), (x, y))

PERDURE_WATCH_UNARY(exp)
PERDURE_WATCH_UNARY(exp2)
PERDURE_WATCH_UNARY(exp10)
PERDURE_WATCH_UNARY(expm1)
PERDURE_WATCH_UNARY(log)
PERDURE_WATCH_UNARY(log2)
PERDURE_WATCH_UNARY(log10)
PERDURE_WATCH_UNARY(log1p)
PERDURE_WATCH_UNARY(cbrt)
PERDURE_WATCH_UNARY(sin)
PERDURE_WATCH_UNARY(cos)
PERDURE_WATCH_UNARY(tan)
PERDURE_WATCH_UNARY(asin)
PERDURE_WATCH_UNARY(acos)
PERDURE_WATCH_UNARY(atan)
PERDURE_WATCH_UNARY(sinh)
PERDURE_WATCH_UNARY(cosh)
PERDURE_WATCH_UNARY(tanh)
PERDURE_WATCH_UNARY(asinh)
PERDURE_WATCH_UNARY(acosh)
PERDURE_WATCH_UNARY(atanh)
PERDURE_WATCH_UNARY(erf)
PERDURE_WATCH_UNARY(erfc)
PERDURE_WATCH_UNARY(tgamma)
PERDURE_WATCH_BINARY(pow)
PERDURE_WATCH_BINARY(atan2)
PERDURE_WATCH_BINARY(hypot)
// The compiler joins a sine and a cosine of one angle.
PERDURE_WATCH(void, sincos, sin, (double x, double* s, double* c), (x, s, c))
PERDURE_WATCH(void, sincosf, sin, (float x, float* s, float* c), (x, s, c))

}  // namespace perdure::engine
