#pragma once

#include <cstdint>

// The threads of the CPU back end.
namespace perdure::engine {

using RangeBody = void (*)(const void* context, std::uint32_t begin, std::uint32_t end);

// Shares [0, count) among at most `threads` threads, in several ranges each; a small count is not worth
// waking them.
void run_ranges(int threads, std::uint32_t count, RangeBody body, const void* context);

template <class Body>
void for_ranges(int threads, std::uint32_t count, const Body& body) {
  const RangeBody call = [](const void* context, std::uint32_t begin, std::uint32_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  run_ranges(threads, count, call, &body);
}

// Of the calling thread, within run_ranges.
int thread_index();

}  // namespace perdure::engine
