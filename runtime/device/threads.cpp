#include "runtime/device/threads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

// Declared here because linters and compilers do not share an omp.h.
extern "C" int omp_get_thread_num();

namespace perdure::engine {
namespace {

constexpr std::uint32_t serial_count_max = 384;
constexpr std::uint64_t pieces_max = 512, pieces_visited = 16, ranges_per_piece = 16, range_min = 64;

// What is left of one thread's share, on a cache line of its own.
struct alignas(64) Piece {
  std::uint64_t next, end;

  void drain(std::uint64_t range, RangeBody body, const void* context) {
    const std::atomic_ref shared_next(next);
    while (shared_next.load(std::memory_order_relaxed) < end) {
      const std::uint64_t begin = shared_next.fetch_add(range, std::memory_order_relaxed);
      if (begin >= end) return;
      body(context, static_cast<std::uint32_t>(begin),
           static_cast<std::uint32_t>(std::min(begin + range, end)));
    }
  }
};

// OpenMP reads its variables after this has run.
__attribute__((constructor(101))) void configure_openmp() {
  // Its default wait spins for milliseconds, which is ruinous on a shared node.
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "5000", 0);
  // With any of these it pins the first thread to one core, and every later thread and process inherits that.
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"}) unsetenv(name);
}

}  // namespace

void run_ranges(int threads, std::uint32_t count, RangeBody body, const void* context) {
  if (threads == 1 || count <= serial_count_max) {
    body(context, 0, count);
    return;
  }
  const std::uint64_t pieces = std::min({count / range_min, static_cast<std::uint64_t>(threads), pieces_max});
  const std::uint64_t range = std::max(count / (pieces * ranges_per_piece), range_min);
  std::array<Piece, pieces_max> work;
  for (std::uint64_t k = 0; k < pieces; ++k) work[k] = {count * k / pieces, count * (k + 1) / pieces};

    // A thread begins with the piece that its cache holds from the last loop, and then helps slower threads.
    // The team's size never changes, since OpenMP allocates when it does.
#pragma omp parallel for num_threads(threads) schedule(static)
  for (std::uint64_t own = 0; own < pieces; ++own) {
    for (std::uint64_t offset = 0; offset < std::min(pieces, pieces_visited); ++offset)
      work[(own + offset) % pieces].drain(range, body, context);
  }
}

int thread_index() { return omp_get_thread_num(); }

}  // namespace perdure::engine
