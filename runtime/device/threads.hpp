#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "runtime/device/thread_governor.hpp"

// The threads of the CPU back end.
namespace perdure::engine {

struct ThreadCount {
  int most = 1;
  bool adapts = false;  // takes fewer while more do not pay, as on a busy machine
};

// Of the calling thread, within ThreadTeam's loops.
struct TeamPlace {
  int index = 0, team_size = 1;
};
inline thread_local constinit TeamPlace team_place;

class ThreadTeam {
 public:
  explicit ThreadTeam(ThreadCount count)
      : adapts_(count.adapts),
        governor_(count.most),
        buffers_(static_cast<std::byte*>(std::malloc(count.most * buffer_bytes)), std::free) {
    if (!buffers_) throw std::bad_alloc();
  }

  int size() const { return governor_.threads(); }

  // Room for what one loop keeps for each thread. As with a stack, only the part in use takes memory.
  static constexpr std::size_t buffer_bytes = 4 << 20;
  std::byte* buffer(std::uint32_t index) const { return &buffers_[index * buffer_bytes]; }

  // Shares [0, count) among the threads, in several ranges each. A small count is not worth waking them.
  template <class Body>
  void for_ranges(std::uint32_t count, const Body& body) {
    run(count, count <= serial_count_max ? count : range_min, call<Body>, &body);
  }
  // The same for a few large tasks, one at a time.
  template <class Body>
  void for_tasks(std::uint32_t count, const Body& task) {
    const auto body = [&task](std::uint32_t begin, std::uint32_t end) {
      for (; begin < end; ++begin) task(begin);
    };
    run(count, 1, call<decltype(body)>, &body);
  }

  static constexpr std::uint32_t serial_count_max = 384, range_min = 64;

 private:
  using RangeBody = void (*)(const void* context, std::uint32_t begin, std::uint32_t end);

  template <class Body>
  static void call(const void* context, std::uint32_t begin, std::uint32_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  }
  void run(std::uint32_t count, std::uint32_t least, RangeBody body, const void* context);

  bool adapts_;
  ThreadGovernor governor_;
  std::unique_ptr<std::byte[], void (*)(void*)> buffers_;  // not from `new`, whose memory may be paged
};

}  // namespace perdure::engine
