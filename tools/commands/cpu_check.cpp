#include <unistd.h>

#include "runtime/os/exit.hpp"

#if defined(__x86_64__)
namespace {

// Runs before every static initialiser, any of which may hold an instruction that an old CPU lacks.
__attribute__((constructor(101), target("arch=x86-64"))) void refuse_old_cpu() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return;
  static const char message[] =
      "perdure: error: this CPU lacks AVX2, FMA or BMI2; use an Intel Haswell, an AMD Zen or a later one\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message, sizeof(message) - 1);
  _exit(static_cast<int>(perdure::engine::Exit::does_not_fit));
}

}  // namespace
#endif
