#pragma once

// Names and seeds the points of a sweep. The rules must never change, since a sweep that is resumed finds its
// run directories by these names.

#include <cstdint>
#include <string>
#include <vector>

#include "io/sweep/sweep.hpp"

namespace perdure::engine {

// Labels each key with the shortest ending that is informative and that no other key has.
void choose_labels(std::vector<SweptKey>& keys);

// A name such as "number_density=0.8,temperature=1.5,replica=0". It needs no quoting in a shell, and has at
// most 140 bytes. If the values cannot be written out within those limits, a hash of them is added.
std::string point_name(const std::vector<SweptKey>& keys, const std::vector<Setting>& values,
                       std::int64_t replica);

// A seed has 48 bits, so that JSON readers and spreadsheets keep it exact.
std::int64_t point_seed(std::int64_t base_seed, const std::string& name);

}  // namespace perdure::engine
