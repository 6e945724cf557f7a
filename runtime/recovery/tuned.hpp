#pragma once

namespace perdure::engine {

// What a simulation tunes while running. No bit depends on it, but a fault may.
struct Tuned {
  static constexpr int lanes_max = 32;

  double skin = 0;
  int lanes = 1;  // GPU threads that share a particle
};

}  // namespace perdure::engine
