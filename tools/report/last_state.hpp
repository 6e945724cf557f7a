#pragma once

#include <optional>

#include "tools/report/run_outline.hpp"

namespace perdure::engine {

// What a report shows of the newest intact checkpoint: its size, its box and a picture.
struct LastState {
  std::int64_t step = 0, particles = 0;
  double time = 0;
  std::string box;  // "10 × 10 × 20 σ"
  Html image, legend;
};

// Also sets the dimensions of the run's units.
std::optional<LastState> read_last_state(Page& page, RunOutline& run, int pixels);

}  // namespace perdure::engine
