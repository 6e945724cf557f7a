#pragma once

#include <cstdint>

namespace perdure::engine {

// What the leader tells the other ranks to do next. It alone reads the clock and the files, and so decides.
struct Order {
  enum class Kind : std::int64_t {
    // A Simulation's calls.
    start,
    advance,
    fingerprint,
    thermo,
    capture,
    quantity,
    // Those of an attempt.
    check_kernels,
    inject,
    dismiss,
  };

  Kind kind = Kind::dismiss;
  std::int64_t values[4]{};
};

}  // namespace perdure::engine
