#pragma once

// Groups a sweep's points into sets of replicas.

#include <span>
#include <string>
#include <vector>

#include "tools/sweep/sweep_status.hpp"

namespace perdure::engine {

using Replicas = std::span<const PointStatus>;  // of one set of values

// A sweep's points, by their sets of values.
struct SweepSets {
  explicit SweepSets(const SweepStatus& status);

  // "number_density = 0.8, temperature = 1.5": the parameters that vary, but for those in `skipped`.
  std::string label(const PointStatus& point, std::span<const std::size_t> skipped = {}) const;

  const SweepStatus& status;
  std::vector<Replicas> sets;
  std::vector<std::size_t> varying;  // the parameters that take several values
};

// At most `most` of them, evenly spread, with the first and the last.
template <class T>
std::vector<T> spread_out(std::vector<T> all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<T> some;
  for (std::size_t i = 0; i < most; ++i)
    some.push_back(std::move(all[most == 1 ? 0 : i * (all.size() - 1) / (most - 1)]));
  return some;
}

}  // namespace perdure::engine
