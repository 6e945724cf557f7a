#include "runtime/device/threads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>

// Declared here because linters and compilers do not share an omp.h.
extern "C" int omp_get_thread_num();

namespace perdure::engine {
namespace {

constexpr std::uint64_t pieces_max = 512, pieces_visited = 16, ranges_per_piece = 16;

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// What is left of one thread's share, on a cache line of its own.
struct alignas(64) Piece {
  std::uint64_t next, end;

  template <class Body>
  void drain(std::uint64_t range, Body body, const void* context) {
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

void ThreadTeam::run(std::uint32_t count, std::uint32_t least, RangeBody body, const void* context) {
  const int threads = size();
  const double start = adapts_ ? seconds_on(CLOCK_MONOTONIC) : 0;
  if (threads == 1 || count <= least) {
    body(context, 0, count);
    if (adapts_ && threads == 1) governor_.record(seconds_on(CLOCK_MONOTONIC) - start, 0);
    return;
  }
  const auto pieces =
      std::min<std::uint64_t>({count / least, static_cast<std::uint64_t>(threads), pieces_max});
  const auto range = std::max<std::uint64_t>(count / (pieces * ranges_per_piece), least);
  std::array<Piece, pieces_max> work;
  for (std::uint64_t k = 0; k < pieces; ++k) work[k] = {count * k / pieces, count * (k + 1) / pieces};

  // A thread begins with the piece that its cache holds from the last loop, and then helps slower threads.
  // All are in the team even if some get no piece, since OpenMP allocates when its size changes.
  double working = 0;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(+ : working)
  for (std::uint64_t own = 0; own < pieces; ++own) {
    team_place = {omp_get_thread_num(), threads};
    if (adapts_) working -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (std::uint64_t offset = 0; offset < std::min(pieces, pieces_visited); ++offset)
      work[(own + offset) % pieces].drain(range, body, context);
    if (adapts_) working += seconds_on(CLOCK_THREAD_CPUTIME_ID);
    team_place = {};
  }
  if (adapts_) governor_.record(seconds_on(CLOCK_MONOTONIC) - start, working);
}

}  // namespace perdure::engine
