#include "runtime/device/threads.hpp"

#include <algorithm>
#include <cstdlib>

// Declared here because linters and compilers do not share an omp.h.
extern "C" int omp_get_thread_num();

namespace perdure {
namespace {

constexpr std::uint32_t serial_count_max = 384;

// OpenMP's default wait spins for milliseconds, which is ruinous on a shared node. It reads this after us.
__attribute__((constructor(101))) void shorten_spinning() {
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "5000", 0);
}

}  // namespace

void run_ranges(int threads, std::uint32_t count, RangeBody body, const void* context) {
  if (threads == 1 || count <= serial_count_max) {
    body(context, 0, count);
    return;
  }
  // The team's size never changes, since OpenMP allocates when it does.
  const std::uint64_t pieces = std::min<std::uint64_t>(count / 64, threads);
#pragma omp parallel for num_threads(threads) schedule(static)
  for (std::uint64_t piece = 0; piece < pieces; ++piece) {
    body(context, static_cast<std::uint32_t>(count * piece / pieces),
         static_cast<std::uint32_t>(count * (piece + 1) / pieces));
  }
}

int thread_index() { return omp_get_thread_num(); }

}  // namespace perdure
